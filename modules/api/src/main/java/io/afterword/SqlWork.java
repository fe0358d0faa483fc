package io.afterword;

import java.sql.Connection;

/**
 * SQL that commits together with a change's run, or not at all. It may be run again after a lock
 * conflict or a lost connection, so it should have no effect outside the database. It must not
 * commit, roll back or run DDL, nor pause for more than a few seconds between statements.
 *
 * <p>An exception uses one attempt; a {@link java.sql.SQLDataException} makes a dead letter at
 * once. Work that is also {@link AutoCloseable} is closed once it will not be run again.
 */
@FunctionalInterface
public interface SqlWork {
  void run(Connection connection) throws Exception;
}
