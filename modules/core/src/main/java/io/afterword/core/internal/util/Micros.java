package io.afterword.core.internal.util;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;

/** Times and durations as microseconds, which is how the engine computes and stores them. */
public final class Micros {
  public static final long NEVER = Long.MAX_VALUE;

  private static final Duration CENTURY = Duration.ofDays(36_500);

  private Micros() {}

  public static long now(Clock clock) {
    return of(clock.instant());
  }

  public static long of(Instant instant) {
    return instant.getEpochSecond() * 1_000_000 + instant.getNano() / 1000;
  }

  /** Between zero and a century, so that adding it to a time cannot overflow. */
  public static long of(Duration duration) {
    return duration.isNegative()
        ? 0
        : TimeUnit.MICROSECONDS.convert(duration.compareTo(CENTURY) > 0 ? CENTURY : duration);
  }

  public static Instant instant(long micros) {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }
}
