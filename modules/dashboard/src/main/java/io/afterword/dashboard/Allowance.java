package io.afterword.dashboard;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Grants so many measurements a second, so that watching a fast drain does not slow it. */
final class Allowance {
  static final int DEFAULT_PER_SECOND = 200;

  /** What goes unused is saved up, for this long at most. */
  private static final long SAVED_NANOS = Duration.ofSeconds(10).toNanos();

  private final long nanosEach;
  private final AtomicLong spentUntil = new AtomicLong(System.nanoTime() - SAVED_NANOS);

  Allowance(int perSecond) {
    this.nanosEach = Duration.ofSeconds(1).toNanos() / perSecond;
  }

  /** How many of these it grants now. */
  int take(int wanted) {
    while (nanosEach > 0) {
      long now = System.nanoTime();
      long spent = spentUntil.get();
      long saved = Math.min(now - spent, SAVED_NANOS);
      int granted = (int) Math.max(0, Math.min(wanted, saved / nanosEach));
      if (granted == 0 || spentUntil.compareAndSet(spent, now - saved + granted * nanosEach)) {
        return granted;
      }
    }
    return wanted;
  }
}
