package io.afterword.core.internal.delivery;

import io.afterword.core.internal.util.Micros;
import java.time.Clock;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;

/**
 * Time and chance, which a simulation replaces.
 *
 * @param nanoTime as {@link System#nanoTime}, for pacing
 * @param jitter gives numbers from 0 to 1, which spread retries
 */
public record Timing(Clock clock, Timer timer, LongSupplier nanoTime, DoubleSupplier jitter) {
  /** Runs short tasks after a real pause. */
  @FunctionalInterface
  public interface Timer {
    void after(long micros, Runnable task);
  }

  public long now() {
    return Micros.now(clock);
  }

  void after(long micros, Runnable task) {
    timer.after(micros, task);
  }
}
