package io.afterword.core.internal.delivery;

import io.afterword.Outcome;

/** Lets a queue, whose messages each have an expiry of their own, end a run as expired. */
public final class Expiry {
  /** Known by its identity, so it cannot be mistaken for a handler's own outcome. */
  public static final Outcome PASSED =
      Outcome.done().withSummary("The message expired; the subscriber was not called");

  private Expiry() {}

  @SuppressWarnings("ReferenceEquality")
  static boolean hasPassed(Outcome outcome) {
    return outcome == PASSED;
  }
}
