package io.afterword.core.internal.jdbc;

import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Bounds the heap that the driver takes to send statements. MariaDB Connector/J allocates 16 MiB
 * for any statement that might outgrow 1 MiB once escaped, so on a small heap these take turns.
 */
final class SendBuffers {
  private static final long LARGE_STATEMENT_BYTES = 512 << 10;
  private static final long HEAP_PER_BUFFER = 8 * (16L << 20);
  private static final Semaphore BUFFERS =
      new Semaphore(
          (int) Math.max(1, Math.min(1024, Runtime.getRuntime().maxMemory() / HEAP_PER_BUFFER)),
          true);

  private SendBuffers() {}

  interface Execution<T> {
    T run() throws SQLException;
  }

  /** The most bytes that these parameters take before they are escaped. */
  static long bytes(List<?> parameters) {
    long bytes = 0;
    for (Object value : parameters) {
      if (value instanceof byte[] blob) {
        bytes += blob.length;
      } else if (value instanceof String text) {
        bytes += 3L * text.length();
      }
    }
    return bytes;
  }

  static <T> T send(long bytes, Execution<T> statement) throws SQLException {
    if (bytes < LARGE_STATEMENT_BYTES) {
      return statement.run();
    }
    boolean hasTurn = awaitTurn();
    try {
      return statement.run();
    } finally {
      if (hasTurn) {
        BUFFERS.release();
      }
    }
  }

  /** Not for long, since the caller may hold rows that the one before it waits for. */
  private static boolean awaitTurn() {
    try {
      return BUFFERS.tryAcquire(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
