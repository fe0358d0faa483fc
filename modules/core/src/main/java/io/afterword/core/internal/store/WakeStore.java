package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.operations.StepEntry;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The callbacks that their mailbox has yet to notice. Only that mailbox removes them. */
public record WakeStore(Dialect dialect) {
  public void insert(Session session, StepStore.Address change, String name) throws SQLException {
    session.update(
        dialect.statement("{upsert} afterword_wake (lane, outbox_id, name) VALUES (?, ?, ?)"),
        change.mailboxId(),
        change.outboxId(),
        name);
  }

  /** The lowest outbox id in each mailbox that has any. */
  public Map<Long, Long> oldest(Session session) throws SQLException {
    return session.map(
        "SELECT lane, MIN(outbox_id) FROM afterword_wake GROUP BY lane",
        row -> row.getLong(1),
        row -> row.getLong(2));
  }

  /** Removes some of a mailbox's, and returns the numbers of the changes that awaited them. */
  public List<Long> take(Session session, long mailboxId, int limit) throws SQLException {
    String sql =
        """
        SELECT w.outbox_id, w.name, s.seq FROM afterword_wake w
        LEFT JOIN afterword_step s ON s.lane = w.lane AND s.outbox_id = w.outbox_id AND s.kind = %s AND s.name = w.name
        WHERE w.lane = ? LIMIT ?
        """;
    List<List<Object>> keys = new ArrayList<>();
    List<Long> seqs =
        session.query(
            dialect.statement(sql, StepEntry.Kind.WAIT),
            row -> {
              keys.add(List.of(mailboxId, row.getLong(1), row.getString(2)));
              return row.getLong(3);
            },
            mailboxId,
            limit);
    session.updateEach(
        "DELETE FROM afterword_wake WHERE lane = ? AND outbox_id = ? AND name = ?", keys);
    return seqs.stream().filter(seq -> seq != 0).toList();
  }
}
