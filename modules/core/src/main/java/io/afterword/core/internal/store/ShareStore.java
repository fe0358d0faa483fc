package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.util.Micros;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The nodes' claims on limits. Each statement commits alone, so a frozen node holds no lock. */
public record ShareStore(Database database, String node) {
  /** What a node wants when it takes no part, not even in what is left over. */
  public static final long ABSENT = -1;

  /** A claim that would last two leases from now is from before the clock was set back. */
  private static final String EXPIRED =
      "(held_until <= {now} OR wanted_until > {now} + " + 2 * Micros.of(NodeStore.LEASE) + ")";

  /**
   * One node's claim on one limit.
   *
   * @param held what the others must leave to it
   * @param ticket its place in the queue for units that cannot be divided; lowest first
   * @param cooling how long the claim outlasts the node
   */
  public record Claim(
      String node, String name, long held, long wanted, long ticket, Duration cooling) {}

  /** The claims of the other nodes that still count. */
  public List<Claim> others() throws SQLException {
    String sql =
        "SELECT node, name, held, CASE WHEN wanted_until > {now} THEN wanted ELSE ? END, ticket, held_until - wanted_until FROM afterword_share WHERE NOT "
            + EXPIRED
            + " AND node <> ?";
    return database.direct(
        session ->
            session.query(database.dialect().statement(sql), ShareStore::claim, ABSENT, node));
  }

  public void write(List<Claim> claims, Duration lease) throws SQLException {
    String row = database.dialect().statement("(?, ?, ?, ?, ?, {now} + ?, {now} + ?)");
    List<Object> values = new ArrayList<>();
    for (Claim claim : claims) {
      Collections.addAll(values, node, claim.name(), claim.held(), claim.wanted(), claim.ticket());
      Collections.addAll(values, Micros.of(lease), Micros.of(lease.plus(claim.cooling())));
    }
    String rows = String.join(", ", Collections.nCopies(claims.size(), row));
    String sql =
        "{upsert} afterword_share (node, name, held, wanted, ticket, wanted_until, held_until) VALUES %s";
    database.direct(
        session -> session.update(database.dialect().statement(sql, rows), values.toArray()));
  }

  public void forgetExpired() throws SQLException {
    String expired = database.dialect().statement(EXPIRED);
    database.runDirect(
        session ->
            session.updateEach(
                "DELETE FROM afterword_share WHERE node = ? AND name = ? AND " + expired,
                session.query(
                    "SELECT node, name FROM afterword_share WHERE " + expired,
                    row -> List.of(row.getString(1), row.getString(2)))));
  }

  private static Claim claim(ResultSet row) throws SQLException {
    Duration cooling = Duration.ofMillis(row.getLong(6) / 1000);
    return new Claim(
        row.getString(1),
        row.getString(2),
        row.getLong(3),
        row.getLong(4),
        row.getLong(5),
        cooling);
  }
}
