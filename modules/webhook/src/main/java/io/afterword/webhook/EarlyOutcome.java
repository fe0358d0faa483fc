package io.afterword.webhook;

import io.afterword.Outcome;
import java.time.Duration;

/** Ends the work on a change, from any depth, with an outcome that uses no attempt. */
final class EarlyOutcome extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient Outcome outcome;

  private EarlyOutcome(Outcome outcome) {
    super(outcome.summary(), null, false, false);
    this.outcome = outcome;
  }

  static EarlyOutcome fail(String reason) {
    return new EarlyOutcome(Outcome.fail(reason));
  }

  static EarlyOutcome unavailable(String reason, Duration pause) {
    return new EarlyOutcome(Outcome.unavailable(reason, pause));
  }

  Outcome outcome() {
    return outcome;
  }
}
