package io.afterword.xml;

import io.afterword.Outcome;

/** A fetch that has an outcome other than a load. Its text quotes neither URL nor secret. */
final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  private final boolean temporary;

  private Refusal(String reason, boolean temporary) {
    super(reason);
    this.temporary = temporary;
  }

  static Refusal permanent(String reason) {
    return new Refusal(reason, false);
  }

  static Refusal temporary(String reason) {
    return new Refusal(reason, true);
  }

  Outcome outcome(String subject) {
    String reason = subject + ": " + getMessage();
    return temporary ? Outcome.unavailable(reason) : Outcome.fail(reason);
  }
}
