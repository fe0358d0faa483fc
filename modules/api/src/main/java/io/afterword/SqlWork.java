package io.afterword;

import java.sql.Connection;
import org.jspecify.annotations.Nullable;

/**
 * SQL that commits together with a change's run, or not at all. It may be run again after a lock
 * conflict or a lost connection, so it should have no effect outside the database. It must not
 * commit, roll back or run DDL, nor pause for 10 seconds between statements. One statement may take
 * as long as the trigger's time-out.
 *
 * <p>An exception uses one attempt; a {@link java.sql.SQLDataException} makes a dead letter at
 * once. Work that is also {@link AutoCloseable} is closed once it will not be run again.
 */
@FunctionalInterface
public interface SqlWork {
  void run(Connection connection) throws Exception;

  /** A line for the run that is known only once the work has run; null keeps the outcome's. */
  default @Nullable String summary() {
    return null;
  }
}
