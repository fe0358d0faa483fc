package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNullElse;

import io.afterword.Outcome;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.delivery.Schedule.Decision;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.spi.shared.Texts;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Decides what a failed attempt, which is already counted, leads to: a retry, or an ending. */
record Failures(Pipeline<?> pipeline) {
  /** Another attempt may succeed. */
  void failed(Delivery delivery, String error, @Nullable Throwable thrown) {
    failed(delivery, error, note(delivery, error, thrown), isInputOutput(thrown), Duration.ZERO);
  }

  /** The same where the handler has said so, of a service's answer. */
  void retry(Delivery delivery, Outcome.Retry outcome, @Nullable Throwable thrown) {
    String error = outcome.summary();
    failed(delivery, error, note(delivery, error, thrown), true, outcome.pause());
  }

  /** The same for a call that may yet have done its work. */
  void timedOut(Delivery delivery, String error, @Nullable Throwable thrown) {
    retryOrGiveUp(delivery, error, note(delivery, error, thrown), Duration.ZERO);
  }

  /** Another attempt would fail too. */
  void failedForGood(Delivery delivery, String error, @Nullable Throwable thrown) {
    note(delivery, error, thrown);
    unlessDated(delivery, error, () -> pipeline.finish(delivery, RunStatus.DEAD, error));
  }

  void undecodable(Delivery delivery, RuntimeException cause) {
    String error =
        "The change cannot be decoded: " + requireNonNullElse(cause.getMessage(), cause.toString());
    unlessDated(delivery, error, () -> pipeline.finish(delivery, RunStatus.DEAD, error));
  }

  /** Such a failure may pass, whatever values the change lacks. */
  private static boolean isInputOutput(@Nullable Throwable error) {
    return error != null && Texts.causes(error).stream().anyMatch(IOException.class::isInstance);
  }

  private void failed(Delivery delivery, String error, long at, boolean mayPass, Duration pause) {
    if (!delivery.wasPassed && mayPass && pipeline.schedule.mayRetry(delivery)) {
      retryOrGiveUp(delivery, error, at, pause);
    } else {
      unlessDated(delivery, error, () -> retryOrGiveUp(delivery, error, at, pause));
    }
  }

  private void retryOrGiveUp(Delivery delivery, String error, long failedAt, Duration pause) {
    double jitter = pipeline.timing().jitter().getAsDouble();
    Decision decision = pipeline.schedule.afterFailure(delivery, error, failedAt, jitter, pause);
    if (decision instanceof Schedule.Park) {
      pipeline.heldUp(delivery, Kind.FAILING, error);
    }
    pipeline.apply(delivery, decision);
  }

  private void unlessDated(Delivery delivery, String error, Runnable course) {
    if (pipeline.screening.isDated(delivery) && !delivery.owner.isGone()) {
      pipeline.jdbc().execute(() -> pipeline.screening.afterFailure(delivery, error, course));
    } else {
      course.run();
    }
  }

  /** Tells the log and the listeners, and returns the time of the failure. */
  private long note(Delivery delivery, String error, @Nullable Throwable thrown) {
    long now = pipeline.timing().now();
    delivery.failure = new Delivery.Failure(now, thrown);
    if (thrown != null) {
      pipeline.trace(Kind.FAILING, "an attempt failed", thrown);
    }
    if (delivery.owner.isActiveMailbox()) {
      String trigger = pipeline.definition().name();
      pipeline.listeners.each(
          each -> each.attemptFailed(trigger, delivery.change.id(), delivery.attempts(), error));
    }
    return now;
  }
}
