package io.afterword.core.internal.limit;

import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.util.Micros;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.stream.LongStream;

/**
 * A rate as units that nodes can share: a call uses one for the length of a window. A long period
 * is cut into shorter windows so that units soon change hands. Times are in nanoseconds. Not
 * thread-safe.
 */
final class RateWindow {
  private static final Duration SHORTEST_WINDOW = Duration.ofSeconds(1);
  private static final Duration LEAST_CATCH_UP = Duration.ofMillis(20);

  private final long units;
  private final long window;
  private final long catchUp;
  private final Deque<Long> starts = new ArrayDeque<>();
  private long due;

  /** The slack is how much lost time the pace makes up, since timers are late. */
  RateWindow(TriggerSettings.Rate rate, Duration slack, long now) {
    catchUp = Collections.max(List.of(slack, LEAST_CATCH_UP)).toNanos();
    long windows =
        Math.max(1, rate.period().dividedBy(Collections.max(List.of(slack, SHORTEST_WINDOW))));
    // The period holds a whole number of windows, and the calls that are left over are lost.
    units =
        LongStream.rangeClosed((rate.calls() + windows - 1) / windows, rate.calls())
            .filter(calls -> rate.calls() % calls <= rate.calls() / 50)
            .findFirst()
            .orElseThrow();
    // 1% longer, so that no window at the service holds more than the limit.
    window = rate.period().dividedBy(rate.calls() / units).toNanos() / 100 * 101;
    due = now;
  }

  long units() {
    return units;
  }

  Duration length() {
    return Duration.ofNanos(window);
  }

  long used(long now) {
    while (!starts.isEmpty() && now - starts.getFirst() >= window) {
      starts.removeFirst();
    }
    return starts.size();
  }

  /** Microseconds until a node with this many units may call, or should ask again. */
  long waitFor(long granted, long now) {
    if (granted == 0) {
      return Micros.NEVER;
    }
    long nanos = Math.max(due - now, used(now) < granted ? 0 : starts.getFirst() + window - now);
    return nanos <= 0 ? 0 : nanos / 1000 + 1;
  }

  void take(long granted, long now) {
    starts.addLast(now);
    due = now + Math.max(due - now, -catchUp) + window / Math.max(1, granted);
  }
}
