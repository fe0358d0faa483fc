package io.afterword.testkit;

import static java.util.Objects.requireNonNull;

import io.afterword.Row;
import io.afterword.core.Operations;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.TriggerStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Finds the times at which a drained engine could do something again. */
final class Agenda {
  private static final Duration FIRST_STEP = Duration.ofMillis(50);

  private final Sandbox sandbox;
  private final Operations operations;
  private Duration step = FIRST_STEP;

  Agenda(Sandbox sandbox, Operations operations) {
    this.sandbox = sandbox;
    this.operations = operations;
  }

  /**
   * Retries and delays have due times. A rate limit or a breaker does not tell when it will give
   * way, so steps then grow for as long as nothing ends.
   */
  Instant nextStop(Instant now, Instant end, boolean progressed) {
    Row parked =
        sandbox
            .run(
                "SELECT COUNT(*) AS changes, MIN(CASE WHEN state = ? THEN due_at END) AS due"
                    + " FROM afterword_waiting WHERE state = ? OR (state = ? AND due_at > ?)",
                Codes.of(Parked.State.FIRST),
                Codes.of(Parked.State.BEHIND),
                Codes.of(Parked.State.FIRST),
                Micros.of(now))
            .get(0);
    List<Instant> stops = new ArrayList<>(List.of(end));
    Optional.ofNullable(parked.get("due", Long.class)).map(Micros::instant).ifPresent(stops::add);
    long pending = operations.triggers().status().stream().mapToLong(TriggerStatus::pending).sum();
    if (pending > requireNonNull(parked.get("changes", Long.class))) {
      step =
          progressed
              ? FIRST_STEP
              : Collections.min(List.of(step.multipliedBy(2), Duration.between(now, end)));
      stops.add(now.plus(step));
    }
    return Collections.min(stops);
  }
}
