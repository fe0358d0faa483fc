package io.afterword.core.internal.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/**
 * Ends connections to a read-only server. After a switchover the address leads to the new primary,
 * while the pool would keep its connections to the old one. Pools log each, so it happens less and
 * less often while the refusals last.
 */
public final class Reconnector {
  private static final int AGE_PER_PAUSE = 10;
  private static final long OVER_AFTER_NANOS = Duration.ofMinutes(1).toNanos();

  private long lastRefusal = System.nanoTime() - OVER_AFTER_NANOS;
  private long firstRefusal;
  private long lastEnded;

  public void refused(Connection connection) throws SQLException {
    if (isDue()) {
      connection.abort(Runnable::run);
    }
  }

  private synchronized boolean isDue() {
    long now = System.nanoTime();
    if (now - lastRefusal >= OVER_AFTER_NANOS) {
      firstRefusal = now;
      lastEnded = now;
    }
    lastRefusal = now;
    boolean due = now - lastEnded > (now - firstRefusal) / AGE_PER_PAUSE;
    lastEnded = due ? now : lastEnded;
    return due;
  }
}
