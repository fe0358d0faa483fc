package io.afterword.core.internal.jdbc;

/** What kind of trouble a SQL error is, which decides who waits and who fails. */
public enum Fault {
  /** Someone else holds a lock; come back later. */
  LOCKED,
  /** The database is down, read-only or full; no change is to blame. */
  UNREACHABLE,
  /** A table, column or grant is missing; no change is to blame. */
  SCHEMA,
  /** The statement or its values were refused. */
  REFUSED
}
