package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * Calls that are in progress, recorded only after a crash. One that outlives its node is a death.
 */
public record CallStore(Dialect dialect) {

  /**
   * A change in a call.
   *
   * @param deaths how many JVMs have died during its earlier calls
   */
  public record Entry(long mailboxId, long seq, int deaths) {}

  /** Whether a node has lately gone without giving its lease back. */
  public boolean followsCrash(Session session) throws SQLException {
    return session.number("SELECT COUNT(*) FROM afterword_node n WHERE " + crashed()) > 0;
  }

  /** The deaths of a mailbox's changes by sequence number. Those that have ended are forgotten. */
  public Map<Long, Integer> deaths(Session session, long mailboxId) throws SQLException {
    String select =
        """
        SELECT c.seq, c.deaths + (SELECT COUNT(*) FROM afterword_node n WHERE n.id = c.node AND %s)
        FROM afterword_call c WHERE c.lane = ?
        """;
    Map<Long, Integer> deaths =
        session.map(
            select.formatted(crashed()), row -> row.getLong(1), row -> row.getInt(2), mailboxId);
    if (!deaths.isEmpty()) {
      List<Long> ended =
          session.numbers(
              """
              SELECT c.seq FROM afterword_call c LEFT JOIN afterword_progress p ON p.lane = c.lane
              WHERE c.lane = ? AND (
                c.seq < p.first_open_seq
                AND NOT EXISTS (SELECT 1 FROM afterword_waiting w WHERE w.lane = c.lane AND w.seq = c.seq))
              """,
              mailboxId);
      ended.addAll(new RunStore(dialect).statuses(session, mailboxId, deaths.keySet()).keySet());
      delete(session, ended.stream().map(seq -> new Entry(mailboxId, seq, 0)).toList());
      ended.forEach(deaths::remove);
    }
    return deaths;
  }

  public void insert(Session session, String node, List<Entry> calls) throws SQLException {
    session.insertAll(
        dialect.statement("{upsert} afterword_call (lane, seq, node, deaths) VALUES {rows}"),
        calls.stream()
            .map(call -> List.of(call.mailboxId(), call.seq(), node, call.deaths()))
            .toList());
  }

  public void delete(Session session, List<Entry> calls) throws SQLException {
    String sql = "DELETE FROM afterword_call WHERE lane = ? AND seq = ?";
    session.updateEach(
        sql, calls.stream().map(call -> List.of(call.mailboxId(), call.seq())).toList());
  }

  /** A node that stops cleanly removes its row. */
  private String crashed() {
    return NodeStore.IS_INSTANCE + " AND NOT (" + NodeStore.alive(dialect) + ")";
  }
}
