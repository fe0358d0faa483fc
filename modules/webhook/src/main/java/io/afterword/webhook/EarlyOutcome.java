package io.afterword.webhook;

import io.afterword.Outcome;
import java.time.Duration;
import java.util.function.Supplier;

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

  /** What the work returns, or the outcome that ended it early. */
  static Outcome or(Supplier<Outcome> work) {
    try {
      return work.get();
    } catch (EarlyOutcome early) {
      return early.outcome;
    }
  }

  Outcome outcome() {
    return outcome;
  }
}
