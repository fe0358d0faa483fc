package io.afterword.testkit;

import io.afterword.core.Operations;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.core.spi.Postponed;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import javax.sql.DataSource;

/** Finds the times at which a drained engine could do something again. */
final class Agenda {
  private static final Duration FIRST_STEP = Duration.ofMillis(50);

  private final DataSource dataSource;
  private final Operations operations;
  private Duration step = FIRST_STEP;

  Agenda(DataSource dataSource, Operations operations) {
    this.dataSource = dataSource;
    this.operations = operations;
  }

  /**
   * Retries and delays have due times. A rate limit or a breaker does not tell when it will give
   * way, so steps then grow for as long as nothing ends.
   */
  Instant nextStop(Instant now, Instant end, boolean progressed) {
    Postponed postponed = Postponed.at(dataSource, now);
    List<Instant> stops = new ArrayList<>(List.of(end));
    postponed.nextDue().ifPresent(stops::add);
    long pending = operations.triggers().status().stream().mapToLong(TriggerStatus::pending).sum();
    if (pending > postponed.changes()) {
      step =
          progressed
              ? FIRST_STEP
              : Collections.min(List.of(step.multipliedBy(2), Duration.between(now, end)));
      stops.add(now.plus(step));
    }
    return Collections.min(stops);
  }
}
