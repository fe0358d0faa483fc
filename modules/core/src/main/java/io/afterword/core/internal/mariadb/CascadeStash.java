package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.jdbc.SqlText.numbered;

import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.ParentHooks;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.List;

/**
 * The table in which a row's values wait between the two hooks of a cascade. MariaDB mishandles
 * temporary tables in triggers, so it is a permanent one.
 *
 * <p>An entry stands for one row: part 0 has its key, and further parts the other values. Each
 * entry names the previous one and a session variable the last, so the hooks reach them all by
 * primary key and lock no gap. The second hook deletes them within the writer's statement.
 *
 * <p>Part -1 is a miss: a hook could not follow a cascade. It has the time in {@code moved} and the
 * hook's owner in {@code v0}, and stays until it is recorded as a gap.
 */
final class CascadeStash {
  /** The values in a part, and the most columns that a key can have. */
  static final int WIDTH = 32;

  static final String CREATE =
      """
      CREATE TABLE IF NOT EXISTS afterword_cascade (
        entry BINARY(16) NOT NULL,
        part SMALLINT NOT NULL,
        previous BINARY(16),
        moved BIGINT,
        %s,
        PRIMARY KEY (entry, part)
      ) ENGINE=InnoDB ROW_FORMAT=DYNAMIC"""
          .formatted(numbered(WIDTH, i -> "v" + i + " LONGBLOB"));

  private static final MariaDbCatalog CATALOG = new MariaDbCatalog();
  private static final int CHUNK = 1000;

  private record Miss(String entry, long time) {}

  private CascadeStash() {}

  /**
   * Removes what others can see. That is left over from a parent that DELETE IGNORE skipped, after
   * which MariaDB runs no second hook.
   */
  static void sweep(Session session) throws SQLException {
    if (!exists(session)) {
      return;
    }
    List<List<Object>> left;
    do {
      left =
          session.query(
              "SELECT entry, part FROM afterword_cascade WHERE part >= 0 LIMIT " + CHUNK,
              row -> List.of(row.getBytes(1), row.getInt(2)));
      session.updateEach("DELETE FROM afterword_cascade WHERE entry = ? AND part = ?", left);
    } while (left.size() == CHUNK);
  }

  /** One row for each of a writer's statements, so that no two writers share a lock. */
  static String miss(String owner) {
    return "INSERT INTO afterword_cascade (entry, part, moved, v0) VALUES (UNHEX(MD5(CONCAT_WS(',', '%1$s', CONNECTION_ID(), @@timestamp))), -1, %2$s, '%1$s') ON DUPLICATE KEY UPDATE part = part;"
        .formatted(owner, MariaDbDialect.MICROS);
  }

  static boolean hasMisses(Session session, String owner) throws SQLException {
    return !misses(session, owner, 1).isEmpty();
  }

  /** Removes the owner's misses, if there are any, once the gap has been recorded. */
  static void takeMisses(Session session, String owner, Capture.GapRecorder gap)
      throws SQLException {
    List<Miss> misses = misses(session, owner, CHUNK);
    long since = Long.MAX_VALUE;
    while (!misses.isEmpty()) {
      since = Math.min(since, misses.get(0).time());
      gap.record(since);
      session.updateEach(
          "DELETE FROM afterword_cascade WHERE entry = UNHEX(?) AND part = -1",
          misses.stream().map(miss -> List.of(miss.entry())).toList());
      misses = misses.size() < CHUNK ? List.of() : misses(session, owner, CHUNK);
    }
  }

  private static List<Miss> misses(Session session, String owner, int limit) throws SQLException {
    String sql =
        "SELECT HEX(entry), moved FROM afterword_cascade WHERE part = -1 AND v0 = ? ORDER BY moved LIMIT ";
    Session.Reader<Miss> miss = row -> new Miss(row.getString(1), row.getLong(2));
    return exists(session) ? session.query(sql + limit, miss, owner) : List.of();
  }

  static void dropIfUnused(Session session) throws SQLException {
    if (exists(session)
        && CATALOG.hooks(session).stream().noneMatch(hook -> ParentHooks.includes(hook.name()))) {
      session.execute("DROP TABLE afterword_cascade");
    }
  }

  static boolean exists(Session session) throws SQLException {
    return CATALOG.exists(session, "afterword_cascade");
  }
}
