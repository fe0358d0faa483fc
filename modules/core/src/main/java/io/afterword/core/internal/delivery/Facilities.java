package io.afterword.core.internal.delivery;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.Listeners;
import io.afterword.core.internal.util.Micros;
import java.time.Clock;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;

/**
 * What every trigger of one engine shares.
 *
 * @param jdbc runs the engine's own statements
 * @param transactions runs handlers' SQL, on fewer threads than there are connections
 * @param handlers has a thread for every task; virtual where the JVM has them
 * @param nanoTime as {@link System#nanoTime}, for pacing
 * @param jitter gives numbers from 0 to 1, which spread retries
 * @param suspects see {@link CrashGuard#places}
 */
public record Facilities(
    Stores stores,
    Clock clock,
    Executor jdbc,
    Executor transactions,
    Executor handlers,
    Timer timer,
    LongSupplier nanoTime,
    DoubleSupplier jitter,
    Listeners listeners,
    Holdups holdups,
    Semaphore suspects,
    OpenWork openWork) {

  /** Runs short tasks after a real pause. */
  @FunctionalInterface
  public interface Timer {
    void after(long micros, Runnable task);
  }

  public long now() {
    return Micros.now(clock);
  }

  public Database database() {
    return stores.database();
  }

  Facilities withThreads(Executor jdbc, Executor transactions) {
    return new Facilities(
        stores,
        clock,
        jdbc,
        transactions,
        handlers,
        timer,
        nanoTime,
        jitter,
        listeners,
        holdups,
        suspects,
        openWork);
  }

  void after(long micros, Runnable task) {
    timer.after(micros, task);
  }
}
