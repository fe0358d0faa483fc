package io.afterword.core.internal.h2;

import static io.afterword.core.internal.jdbc.SqlText.allOf;
import static io.afterword.core.internal.jdbc.SqlText.commas;
import static io.afterword.core.internal.jdbc.SqlText.indexes;

import io.afterword.Row;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.util.Json;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reaches rows one by one, which costs little when embedded, and makes their images in Java. */
final class H2Rows extends TableRows {

  H2Rows(Definition definition) {
    super(definition);
  }

  @Override
  public Map<Integer, Fingerprint> fingerprints(
      Session session, List<RowKey> keys, List<Column> columns, boolean lock) throws SQLException {
    String sql =
        "SELECT * FROM "
            + table.sql()
            + " t WHERE "
            + byKey("t")
            + (lock ? " FOR UPDATE SKIP LOCKED" : "");
    Map<Integer, Fingerprint> found = new HashMap<>();
    for (int i = 0; i < keys.size(); i++) {
      Object[] key = parameters(keys.get(i).parts()).toArray();
      for (Row row : session.query(sql, result -> H2Images.values(result, columns), key)) {
        found.put(i, Fingerprint.of(row, columns));
      }
    }
    return found;
  }

  @Override
  public void update(
      Session session,
      List<Column> columns,
      List<RowKey> keys,
      List<List<@Nullable String>> values,
      int depth)
      throws SQLException {
    declareAuthor(session, null, depth);
    String set = commas(columns, this::assignment);
    List<List<@Nullable Object>> rows = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      List<@Nullable Object> row = decode(columns, values.get(i));
      row.addAll(parameters(keys.get(i).parts()));
      rows.add(row);
    }
    session.updateEach("UPDATE " + table.sql() + " t SET " + set + " WHERE " + byKey("t"), rows);
  }

  @Override
  public List<Integer> otherThanDefault(Session session, List<RowKey> keys, Column column)
      throws SQLException {
    String standard =
        session.one(
            "SELECT COALESCE(COLUMN_DEFAULT, 'NULL') FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_SCHEMA = CURRENT_SCHEMA AND UPPER(TABLE_NAME) = UPPER(?) AND UPPER(COLUMN_NAME) = UPPER(?)",
            row -> row.getString(1),
            table.name(),
            column.name());
    String sql =
        "SELECT COUNT(*) FROM %s t WHERE %s AND t.%s IS DISTINCT FROM (%s)"
            .formatted(table.sql(), byKey("t"), column.sql(), standard);
    List<Integer> found = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      if (session.number(sql, parameters(keys.get(i).parts()).toArray()) > 0) {
        found.add(i);
      }
    }
    return found;
  }

  /** H2's SET takes one variable only. */
  @Override
  public void declareAuthor(Session session, @Nullable Long keyHash, int depth)
      throws SQLException {
    session.execute(
        "SELECT @afterword_trigger := %s, @afterword_row := %s, @afterword_depth := %s"
            .formatted(definition.mailboxIds().trigger(), keyHash, depth));
  }

  @Override
  public Identity identify(Session session, RowKey given) {
    List<?> values = parameters(given.parts());
    List<String> spelled =
        indexes(table.key()).stream()
            .map(i -> H2Types.wire(table.key().get(i), values.get(i)))
            .toList();
    return new Identity(
        new RowKey(spelled), new H2Images(session, definition).hash(Json.write(spelled)));
  }

  @Override
  protected String byKey(String row) {
    return allOf(table.key(), column -> column.in(row) + " = ?");
  }

  @Override
  protected List<?> parameters(List<String> parts) {
    return decode(table.key(), parts);
  }

  @Override
  protected String captured(String row) {
    return row + ".*";
  }

  @Override
  protected Row row(ResultSet result) throws SQLException {
    return H2Images.values(result, definition.captured());
  }

  @Override
  protected String operand(
      Column column, @Nullable Object value, List<@Nullable Object> parameters) {
    parameters.add(value);
    return H2Types.parameter(column);
  }

  @Override
  protected String places() {
    return ROW + ".*";
  }

  @Override
  protected List<String> place(ResultSet row) throws SQLException {
    return List.copyOf(H2Images.wires(row, table.key()));
  }

  @Override
  protected String placeholder(Column column) {
    return "?";
  }

  @Override
  protected String captures(long maxSize) {
    return places();
  }

  @Override
  protected Found found(Session session, ResultSet row, long maxSize) throws SQLException {
    H2Images images = new H2Images(session, definition);
    return new Found(
        images.keyHash(row),
        images.orderGroup(row),
        images.whole(row).length,
        images.bounded(row, maxSize));
  }

  private String assignment(Column column) {
    if (!definition.writes().contains(column)) {
      return "%1$s = %1$s + ?".formatted(column.sql());
    }
    return column.sql() + (column.type().equals("JSON") ? " = ? FORMAT JSON" : " = ?");
  }

  private static List<@Nullable Object> decode(List<Column> columns, List<@Nullable String> wire) {
    List<@Nullable Object> values = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      values.add(columns.get(i).kind().decode(wire.get(i)));
    }
    return values;
  }
}
