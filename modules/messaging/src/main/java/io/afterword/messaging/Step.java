package io.afterword.messaging;

import io.afterword.Change;

/**
 * One function of a {@link Workflow}. It runs inside the write-back's transaction, under the rules
 * of {@link SqlWork}: it may be run again, and calls no slow service. If it throws, no step's
 * effects remain.
 */
@FunctionalInterface
public interface Step<T> {
  Result run(Change<T> change, StepContext database) throws Exception;

  /** The step did its work. */
  static Result done(String summary) {
    return new Result(false, summary);
  }

  /** The step had nothing to do. */
  static Result skipped(String reason) {
    return new Result(true, reason);
  }

  /** A step's status and summary. */
  record Result(boolean skipped, String summary) {}
}
