package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Queries information_schema. For a session that holds any lock, the server does not wait for a
 * table in the last step of an ALTER TABLE, but leaves it out with a warning.
 */
final class InformationSchema {
  private static final int TABLE_SKIPPED = 1684;

  private static final Duration PATIENCE = Duration.ofSeconds(10);
  private static final Duration PAUSE = Duration.ofMillis(2);

  private InformationSchema() {}

  /** The first column of each row. */
  static List<String> texts(Session session, String sql, Object... parameters) throws SQLException {
    return query(session, sql, row -> row.getString(1), parameters);
  }

  /** Each row's columns, which may be null. */
  static List<List<String>> rows(Session session, String sql, Object... parameters)
      throws SQLException {
    return query(
        session,
        sql,
        row -> {
          List<String> values = new ArrayList<>();
          for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
            values.add(row.getString(i));
          }
          return values;
        },
        parameters);
  }

  /** Asks again until no table is left out. */
  static <T> List<T> query(
      Session session, String sql, Session.Reader<T> reader, Object... parameters)
      throws SQLException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (true) {
      List<T> rows = session.query(sql, reader, parameters);
      SQLWarning warning = session.connection().getWarnings();
      while (warning != null && warning.getErrorCode() != TABLE_SKIPPED) {
        warning = warning.getNextWarning();
      }
      if (warning == null) {
        return rows;
      } else if (System.nanoTime() - deadline > 0) {
        throw new SQLException(warning.getMessage(), "HY000", Errors.LOCK_TIMEOUT);
      }
      LockSupport.parkNanos(PAUSE.toNanos());
    }
  }
}
