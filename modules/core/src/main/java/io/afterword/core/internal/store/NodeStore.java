package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.NodeStatus;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * The running instances. An owner group is the set of nodes that may share a trigger: one instance,
 * or one cluster. It keeps its triggers while any of its nodes has been seen within the lease.
 */
public record NodeStore(Dialect dialect) {
  public static final Duration LEASE = Duration.ofSeconds(5);

  /** SQL that leaves out the row by which migration 4 shuts out release 0.1. */
  static final String IS_INSTANCE = "n.id <> 'format 2'";

  /**
   * SQL that is true for a node with the alias {@code n} whose lease has not run out. A heartbeat
   * that lies ahead is from before the clock was set back.
   */
  static String alive(Dialect dialect) {
    return dialect.statement("ABS(n.seen_at - {now}) < %s", Micros.of(LEASE));
  }

  public void beat(Session session, String node, String ownerGroup) throws SQLException {
    String renew = dialect.statement("UPDATE afterword_node SET seen_at = {now} WHERE id = ? AND ");
    if (session.stamp(writable -> session.update(renew + writable, node)) == 0) {
      String upsert = "{upsert} afterword_node (id, crew, seen_at) VALUES (?, ?, {now})";
      session.update(dialect.statement(upsert), node, ownerGroup);
      String select =
          "SELECT id FROM afterword_node n WHERE seen_at - {now} NOT BETWEEN %s AND %s AND "
              + IS_INSTANCE;
      String old = dialect.statement(select, -Micros.of(Duration.ofHours(1)), Micros.of(LEASE));
      for (String gone : session.query(old, row -> row.getString(1))) {
        leave(session, gone);
      }
    }
  }

  public boolean anyAlive(Session session) throws SQLException {
    return session.number("SELECT COUNT(*) FROM afterword_node n WHERE " + alive(dialect)) > 0;
  }

  /** The live nodes in order, each with the mailboxes that the map has for it. */
  public List<NodeStatus> statuses(
      Session session, Map<String, Map<String, List<Integer>>> mailboxes) throws SQLException {
    String sql = "SELECT id, crew, seen_at FROM afterword_node n WHERE %s ORDER BY id";
    return session.query(
        sql.formatted(alive(dialect)),
        row ->
            new NodeStatus(
                row.getString(1),
                row.getString(2),
                Micros.instant(row.getLong(3)),
                mailboxes.getOrDefault(row.getString(1), Map.of())));
  }

  /** Whether every live node that runs the trigger has been seen since then. */
  public boolean allSeenSince(Session session, int trigger, long time) throws SQLException {
    String sql =
        """
        SELECT COUNT(*) FROM afterword_node n JOIN afterword_owner t ON t.crew = n.crew
        WHERE t.trigger_id = ? AND n.seen_at <= ? AND %s
        """;
    return session.number(sql.formatted(alive(dialect)), trigger, time) == 0;
  }

  public void leave(Session session, String node) throws SQLException {
    session.update("DELETE FROM afterword_node WHERE id = ?", node);
  }
}
