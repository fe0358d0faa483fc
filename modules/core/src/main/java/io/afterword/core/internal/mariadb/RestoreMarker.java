package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.sql.Session;
import java.sql.SQLException;
import java.util.Set;

/**
 * The table that shows a restore. Its row 1 gets a new time when a dump inserts it, and a row with
 * that time as its id says that the restore is over.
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
    try {
      return session.number(
              "SELECT %1$s NOT IN (SELECT id FROM %2$s) FROM %2$s WHERE id = 1"
                  .formatted(INSERTED_AT, TABLE))
          == 1;
    } catch (SQLException e) {
      if (!OUT_OF_REACH.contains(e.getErrorCode())) {
        throw e;
      }
      return false;
    }
  }

  static void close(Session session) throws SQLException {
    if (isOpen(session)) {
      session.update("INSERT IGNORE INTO " + TABLE + " VALUES (?)", session.number(TIME_OF_ROW_1));
    }
  }
}
