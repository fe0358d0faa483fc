package io.afterword.core.internal.mariadb;

import java.sql.SQLException;
import java.util.Set;

/** The server's error codes that several classes expect. */
final class Errors {

  static final int LOCK_TIMEOUT = 1205;

  /** No right on a database, a table or a column. */
  static final Set<Integer> DENIED = Set.of(1044, 1142, 1143);

  interface Query<T> {
    T run() throws SQLException;
  }

  private Errors() {}

  /** The query's result, or the fallback if it fails with one of the codes. */
  static <T> T unless(Set<Integer> codes, Query<T> query, T fallback) throws SQLException {
    try {
      return query.run();
    } catch (SQLException e) {
      if (!codes.contains(e.getErrorCode())) {
        throw e;
      }
      return fallback;
    }
  }
}
