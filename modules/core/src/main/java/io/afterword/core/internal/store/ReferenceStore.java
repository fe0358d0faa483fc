package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Hashes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Services' own ids for the work that changes await. The change or the callback may come first.
 * Each inserts the row if there is none, so the primary key decides a race.
 */
public record ReferenceStore(Dialect dialect) {
  private static final int CHUNK = 1000;
  private static final String INSERT =
      "INSERT INTO afterword_reference (lane, outbox_id, stored_at, content, digest)";

  /**
   * A reference, with the change that awaits it.
   *
   * @param early the callback that came before any did; null otherwise
   */
  public record Link(
      String digest, long mailboxId, long outboxId, long storedAt, @Nullable String early) {
    private List<@Nullable Object> values() {
      return Arrays.asList(mailboxId, outboxId, storedAt, early, digest);
    }
  }

  public static String digest(int trigger, String name, String reference) {
    return Hashes.sha256(trigger + " " + name + " " + reference);
  }

  public Map<String, Link> find(Session session, Collection<String> digests) throws SQLException {
    return digests.isEmpty()
        ? Map.of()
        : session.map(
            "SELECT digest, lane, outbox_id, stored_at, content FROM afterword_reference WHERE digest IN "
                + Session.marks(digests.size()),
            row -> row.getString(1),
            row ->
                new Link(
                    row.getString(1),
                    row.getLong(2),
                    row.getLong(3),
                    row.getLong(4),
                    row.getString(5)),
            digests.toArray());
  }

  public void insertEarly(Session session, int trigger, String digest, long now, String body)
      throws SQLException {
    insert(session, List.of(new Link(digest, -trigger, 0, now, body)));
  }

  public void insert(Session session, List<Link> links) throws SQLException {
    session.insert(INSERT, links.stream().map(Link::values).toList());
  }

  public void update(Session session, List<Link> links) throws SQLException {
    session.updateEach(
        "UPDATE afterword_reference SET lane = ?, outbox_id = ?, stored_at = ?, content = ? WHERE digest = ?",
        links.stream().map(Link::values).toList());
  }

  /** Removes the early callbacks from before a time, and all but the latest so many. */
  public void pruneEarly(Session session, int trigger, long cutoff, long kept) throws SQLException {
    String early =
        "FROM afterword_reference {index afterword_reference_change} WHERE lane = ? AND outbox_id = 0";
    long surplus =
        session.number(
            dialect.statement(
                "SELECT stored_at " + early + " ORDER BY stored_at DESC LIMIT 1 OFFSET %s", kept),
            -trigger);
    List<List<Object>> going;
    do {
      going =
          session.query(
              dialect.statement(
                  "SELECT digest, lane " + early + " AND stored_at < ? LIMIT " + CHUNK),
              ReferenceStore::key,
              -trigger,
              Math.max(cutoff, surplus + 1));
      delete(session, going);
    } while (going.size() == CHUNK);
  }

  void delete(Session session, long mailboxId, Collection<Long> outboxIds) throws SQLException {
    String sql =
        "SELECT digest, lane FROM afterword_reference {index afterword_reference_change} WHERE lane = ? AND outbox_id IN %s";
    delete(
        session, session.query(dialect.statement(sql, outboxIds), ReferenceStore::key, mailboxId));
  }

  private static void delete(Session session, List<List<Object>> keys) throws SQLException {
    session.updateEach("DELETE FROM afterword_reference WHERE digest = ? AND lane = ?", keys);
  }

  private static List<Object> key(ResultSet row) throws SQLException {
    return List.of(row.getString(1), row.getLong(2));
  }
}
