package io.afterword.core.spi.shared;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletionStage;

/**
 * What a handler reads from the database for its request. The engine's changes implement this, so
 * that a repeated call is made of the same values.
 */
public interface Inputs {
  /** The most bytes of UTF-8 in an input, as in a step's value or a callback. */
  int MAX_BYTES = 256 << 10;

  /** Reads an input on a connection that is lent for that time. */
  @FunctionalInterface
  interface Query {
    String read(Connection connection) throws SQLException;
  }

  /**
   * The text that is stored with the change under this name; the first time, the query's. The stage
   * completes once it is stored, and fails with what the query throws.
   */
  CompletionStage<String> input(String name, Query query);
}
