package io.afterword.dashboard;

import io.afterword.core.operations.Counters;
import io.afterword.core.operations.TriggerStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Every trigger's status at one time.
 *
 * @param failure why the database has not been read since; null if nothing went wrong
 */
record Reading(Instant at, Map<String, Watched> triggers, @Nullable String failure) {
  static final Reading NONE = new Reading(Instant.EPOCH, Map.of(), "it has not been asked yet");

  /**
   * @param stalledFor how long due changes have waited while nothing ran, failed or ended
   */
  record Watched(TriggerStatus status, Duration stalledFor) {}

  Reading next(Instant now, List<TriggerStatus> statuses) {
    Map<String, Watched> next = new LinkedHashMap<>();
    for (TriggerStatus status : statuses) {
      Watched earlier = triggers.get(status.name());
      next.put(
          status.name(),
          new Watched(
              status,
              earlier != null && failure == null && isStuck(earlier.status, status)
                  ? earlier.stalledFor.plus(Duration.between(at, now))
                  : Duration.ZERO));
    }
    return new Reading(now, next, null);
  }

  Reading failed(String why) {
    return new Reading(at, triggers, why);
  }

  /** Empty if the trigger is gone or its figures are out of date. */
  Optional<Watched> current(String trigger) {
    return Optional.ofNullable(failure == null ? triggers.get(trigger) : null);
  }

  private static boolean isStuck(TriggerStatus before, TriggerStatus now) {
    Counters progress = now.counters().since(before.counters());
    return isIdleWithWork(before)
        && isIdleWithWork(now)
        && progress.ended() == 0
        && progress.failedAttempts() == 0;
  }

  private static boolean isIdleWithWork(TriggerStatus status) {
    return !status.paused()
        && status.state() != TriggerStatus.State.BREAKER_OPEN
        && status.running() == 0
        && status.due() > 0;
  }
}
