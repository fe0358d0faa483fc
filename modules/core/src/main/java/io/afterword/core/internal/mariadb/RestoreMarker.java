package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.Set;

/**
 * The table that shows a restore to every engine. Its row 1 gets a new time when a dump inserts it,
 * or an engine that has noticed a restore. A row with that time as its id says that the restore is
 * over.
 */
final class RestoreMarker {
  /** A dump holds tables in the order of their names, so a restore replaces this one first. */
  static final String TABLE = "0_afterword";

  private static final String TIME_OF_ROW_1 =
      "SELECT CAST(UNIX_TIMESTAMP(row_start) * 1000000 AS SIGNED) FROM %s WHERE id = 1"
          .formatted(TABLE);

  /** The table is system-versioned: a replica gets the time of the insert, and a dump does not. */
  static final String INSERTED_AT = "(" + TIME_OF_ROW_1 + ")";

  /** No database, table or right. The checks of start-up name what is wrong. */
  private static final Set<Integer> OUT_OF_REACH = Set.of(1046, 1142, 1146);

  private RestoreMarker() {}

  static void insert(Session session) throws SQLException {
    session.update(
        "INSERT IGNORE INTO %s VALUES (1), (%s)".formatted(TABLE, MariaDbDialect.MICROS));
  }

  static boolean isOpen(Session session) throws SQLException {
    return ask(session, "%s NOT IN (SELECT id FROM %s)".formatted(INSERTED_AT, TABLE)) == 1;
  }

  /** In microseconds; 0 if there is no row 1. */
  static long insertedAt(Session session) throws SQLException {
    return ask(session, INSERTED_AT);
  }

  /** Does what a dump would have done, in the caller's transaction. */
  static void open(Session session) throws SQLException {
    if (insertedAt(session) != 0
        && !isOpen(session)
        && session.update("DELETE FROM " + TABLE + " WHERE id = 1") == 1) {
      session.update("INSERT INTO " + TABLE + " VALUES (1)");
    }
  }

  static void close(Session session) throws SQLException {
    if (isOpen(session)) {
      session.update("INSERT IGNORE INTO " + TABLE + " VALUES (?)", session.number(TIME_OF_ROW_1));
    }
  }

  private static long ask(Session session, String expression) throws SQLException {
    String sql = "SELECT %s FROM %s WHERE id = 1".formatted(expression, TABLE);
    return Errors.unless(OUT_OF_REACH, () -> session.number(sql), 0L);
  }
}
