package io.afterword.core.spi.shared;

import java.sql.Connection;
import java.util.List;
import java.util.function.Consumer;

/** A handler that has a say in whether its trigger fits the table. */
public interface TableCheck {
  /**
   * Is called at start-up and after the table was altered.
   *
   * @param problems takes each reason why the trigger cannot run, with its fix
   */
  void checkTable(List<Destination> columns, Consumer<String> problems);

  /** Is called at the same times, to have the database check the handler's own queries. */
  default void checkQueries(Connection connection, Consumer<String> problems) {}
}
