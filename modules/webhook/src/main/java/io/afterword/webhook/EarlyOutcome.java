package io.afterword.webhook;

import io.afterword.Outcome;
import io.afterword.core.spi.shared.Texts;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** Ends the work on a change, from any depth, with an outcome. */
final class EarlyOutcome extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient Outcome outcome;

  EarlyOutcome(Outcome outcome) {
    super(outcome.summary(), null, false, false);
    this.outcome = outcome;
  }

  static EarlyOutcome fail(String reason) {
    return new EarlyOutcome(Outcome.fail(reason));
  }

  static EarlyOutcome retry(String reason) {
    return new EarlyOutcome(Outcome.retry(reason, Duration.ZERO));
  }

  static EarlyOutcome unavailable(String reason, Duration pause) {
    return new EarlyOutcome(Outcome.unavailable(reason, pause));
  }

  /** The outcome that ended a stage. Any other failure is passed on. */
  static Outcome of(Throwable failure) {
    for (Throwable cause : Texts.causes(failure)) {
      if (cause instanceof EarlyOutcome early) {
        return early.outcome;
      }
    }
    throw failure instanceof CompletionException wrapped
        ? wrapped
        : new CompletionException(failure);
  }

  /** The work's outcome, whether it is returned or thrown. */
  static Outcome caught(Supplier<Outcome> work) {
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
