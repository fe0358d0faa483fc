package io.afterword.core.internal.jdbc;

import java.sql.SQLDataException;
import java.sql.SQLException;

/** What kind of trouble a SQL error is, which decides who waits and who fails. */
public enum Fault {
  /** Someone else holds a lock; come back later. */
  LOCKED,
  /** The database is down, read-only or full; no change is to blame. */
  UNREACHABLE,
  /** A table, column or grant is missing; no change is to blame. */
  SCHEMA,
  /** The statement or its values were refused. */
  REFUSED;

  /** Whether a statement named a table that does not exist, or a view that is not filled yet. */
  public static boolean isMissingTable(SQLException error) {
    return String.valueOf(error.getSQLState()).matches("42S0[24]|42P01|55000");
  }

  /** Not every driver has its own class for these. */
  public static boolean isBadValue(Throwable error) {
    return error instanceof SQLDataException
        || (error instanceof SQLException sql
            && String.valueOf(sql.getSQLState()).startsWith("22"));
  }
}
