package io.afterword.core;

import io.afterword.Row;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** Makes a handler's objects from rows, where mapping fields by name does not do. */
@FunctionalInterface
public interface RowMapper<T> {

  /**
   * Fits the mapper to a table. It is called at start-up and after the table was altered.
   *
   * @param columns the table's columns, with the types that {@link Row} gives their values
   * @param problems takes each reason why the table cannot be mapped, with its fix
   */
  Mapping<T> bind(Map<String, Class<?>> columns, Consumer<String> problems);

  /** The columns to capture, and how to make an object from them. */
  record Mapping<T>(List<String> columns, Function<Row, T> function) {}
}
