package io.afterword.core.internal.admin;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.util.Micros;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits for what engines do, which an operation can learn only by asking the database. */
final class Polling {
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(100);

  private Polling() {}

  /** Asks again and again, less often as time passes; false if the time ran out. */
  static boolean until(Duration timeout, BooleanSupplier condition) {
    long began = System.nanoTime();
    while (!condition.getAsBoolean()) {
      long waited = System.nanoTime() - began;
      if (waited / 1000 >= Micros.of(timeout)) {
        return false;
      }
      pause(Duration.ofNanos(Math.min(LONGEST_PAUSE.toNanos(), 2_000_000 + waited / 10)));
    }
    return true;
  }

  static void pause(Duration pause) {
    LockSupport.parkNanos(pause.toNanos());
    if (Thread.currentThread().isInterrupted()) {
      throw new AfterwordException("Interrupted while waiting for the database");
    }
  }
}
