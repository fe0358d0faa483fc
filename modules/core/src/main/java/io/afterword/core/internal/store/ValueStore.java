package io.afterword.core.internal.store;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ValueState;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Layout;
import io.afterword.core.internal.util.Codes;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The values of changes whose image holds the key alone, one row for each column. */
public final class ValueStore {

  /**
   * The row before or after a change, without the columns that were absent; empty if none was kept.
   *
   * @throws IllegalArgumentException if a value cannot be decoded
   */
  public Optional<Row> read(
      Session session, int trigger, Captured change, boolean old, Layout layout)
      throws SQLException {
    // An update's old side is under the hash of its old key.
    boolean anyKey = old && change.operation() == Operation.UPDATE;
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    String sql =
        "SELECT position, state, content FROM afterword_value WHERE trigger_id = ? AND outbox_id = ? AND is_old = ? AND (? OR key_hash = ?) ORDER BY position";
    session.query(
        sql,
        row -> {
          String column = layout.names().get(row.getInt(1));
          ValueState state = Codes.read(ValueState.class, row.getInt(2));
          if (state == ValueState.UNREADABLE) {
            throw new IllegalArgumentException(
                "the value of column " + column + " could not be captured");
          } else if (state == ValueState.KEPT) {
            values.put(
                column, layout.kinds().get(row.getInt(1)).fromBytes(column, row.getBytes(3)));
          }
          return state;
        },
        trigger,
        change.place(),
        old,
        anyKey,
        change.keyHash());
    return values.isEmpty() ? Optional.empty() : Optional.of(Row.of(values));
  }

  /** The first changes after an outbox id that have values here. */
  public List<Long> changes(Session session, int trigger, long after, int limit)
      throws SQLException {
    String sql =
        "SELECT DISTINCT outbox_id FROM afterword_value WHERE trigger_id = ? AND outbox_id > ? ORDER BY outbox_id LIMIT ?";
    return session.numbers(sql, trigger, after, limit);
  }

  /** The size of each change's values, from this outbox id on. */
  public List<StoredSize> sizes(Session session, int trigger, long from, int limit)
      throws SQLException {
    String sql =
        """
        SELECT outbox_id, SUM(OCTET_LENGTH(content)) FROM afterword_value
        WHERE trigger_id = ? AND outbox_id >= ?
        GROUP BY trigger_id, outbox_id ORDER BY trigger_id, outbox_id LIMIT ?
        """;
    return session.query(sql, StoredSize::read, trigger, from, limit);
  }

  /** The highest outbox id that has values here; 0 if none has. */
  public long last(Session session, int trigger) throws SQLException {
    return session.number(
        "SELECT MAX(outbox_id) FROM afterword_value WHERE trigger_id = ?", trigger);
  }

  public void delete(Session session, int trigger, long outboxId) throws SQLException {
    session.update(
        "DELETE FROM afterword_value WHERE trigger_id = ? AND outbox_id = ?", trigger, outboxId);
  }

  /** Removes a key's values, of the changes up to an outbox id. */
  public void forget(Session session, int trigger, long keyHash, long until) throws SQLException {
    String select =
        "SELECT outbox_id, is_old, position FROM afterword_value WHERE trigger_id = ? AND outbox_id <= ? AND key_hash = ?";
    session.updateEach(
        "DELETE FROM afterword_value WHERE trigger_id = ? AND outbox_id = ? AND is_old = ? AND position = ? AND key_hash = ?",
        session.query(
            select,
            row -> List.of(trigger, row.getLong(1), row.getBoolean(2), row.getInt(3), keyHash),
            trigger,
            until,
            keyHash));
  }
}
