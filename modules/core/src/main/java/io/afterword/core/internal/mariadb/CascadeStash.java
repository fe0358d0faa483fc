package io.afterword.core.internal.mariadb;

import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.sql.ParentHooks;
import io.afterword.core.internal.sql.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The table in which a row's values wait between the two hooks of a cascade. MariaDB mishandles
 * temporary tables in triggers, so it is a permanent one.
 *
 * <p>An entry stands for one row: part 0 has its key, and further parts the other values. Each
 * entry names the previous one and a session variable the last, so the hooks reach them all by
 * primary key and lock no gap. The second hook deletes them within the writer's statement.
 */
public final class CascadeStash {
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
          .formatted(
              IntStream.range(0, WIDTH)
                  .mapToObj(i -> "v" + i + " LONGBLOB")
                  .collect(joining(", ")));

  private static final int CHUNK = 1000;

  private CascadeStash() {}

  /**
   * Removes what others can see. That is left over from a parent that DELETE IGNORE skipped, after
   * which MariaDB runs no second hook.
   */
  public static void sweep(Session session) throws SQLException {
    if (!exists(session)) {
      return;
    }
    List<List<Object>> left;
    do {
      left =
          session.query(
              "SELECT entry, part FROM afterword_cascade LIMIT " + CHUNK,
              row -> List.of(row.getBytes(1), row.getInt(2)));
      session.updateEach("DELETE FROM afterword_cascade WHERE entry = ? AND part = ?", left);
    } while (left.size() == CHUNK);
  }

  public static void dropIfUnused(Session session) throws SQLException {
    if (exists(session)
        && new MariaDbCatalog()
            .hooks(session).stream().noneMatch(hook -> ParentHooks.includes(hook.name()))) {
      session.execute("DROP TABLE afterword_cascade");
    }
  }

  static boolean exists(Session session) throws SQLException {
    return new MariaDbCatalog().exists(session, "afterword_cascade");
  }
}
