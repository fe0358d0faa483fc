package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.afterword.Outcome;
import io.afterword.StepNames;
import io.afterword.core.internal.change.CallbackToken;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.StepEntry.Kind;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Gives out a trigger's callback tokens, and parks the changes that await a callback. */
public final class CallbackWaits {
  private final Pipeline<?> pipeline;
  private volatile byte @Nullable [] secret;

  CallbackWaits(Pipeline<?> pipeline) {
    this.pipeline = pipeline;
  }

  /** To be called before a mailbox hands out any change. */
  public void mailboxStarts() throws SQLException {
    if (secret == null) {
      Stores stores = pipeline.stores();
      int trigger = pipeline.definition().mailboxIds().trigger();
      secret = stores.database().direct(session -> stores.secrets().findOrMake(session, trigger));
    }
  }

  /** A dry run's token leads to no change. */
  String token(Delivery delivery, String name) {
    Captured change = delivery.change;
    boolean isDry = delivery.owner.sink instanceof Owner.DryRun;
    return new CallbackToken(
            isDry ? 0 : delivery.owner.mailboxId(),
            change.outboxId(),
            change.capturedAt(),
            change.orderGroup(),
            StepNames.checked(name))
        .text(isDry ? new byte[1] : requireNonNull(secret));
  }

  void await(Delivery delivery, Outcome.AwaitCallback wait) {
    String name = wait.name();
    String label = name.equals(Outcome.AwaitCallback.DEFAULT_NAME) ? "" : " for \"" + name + "\"";
    if (delivery.owner.sink instanceof Owner.DryRun) {
      fail(delivery, "It would wait for a callback" + label + ", which a dry run cannot do");
    } else if (delivery.steps.hasTimedOut(name)) {
      fail(delivery, Parked.TIMED_OUT + label);
    } else if (delivery.steps.callback(name).isPresent()) {
      fail(
          delivery,
          "The handler awaits a callback%s that has come; read it with change.callback"
              .formatted(label));
    } else {
      String deadline =
          Micros.instant(pipeline.timing().now() + Micros.of(wait.timeout())).toString();
      String reason = "a callback" + label + (wait.summary() == null ? "" : ": " + wait.summary());
      StepWriter.Receiver receiver =
          new StepWriter.Receiver(
              stored -> park(delivery, name, reason),
              error -> fail(delivery, String.valueOf(error.getMessage())));
      pipeline.stepWriter.add(delivery, Kind.WAIT, name, deadline, wait.reference(), receiver);
    }
  }

  /** The error of a handler's failure. One for a time-out is marked, so that a retry waits anew. */
  static String errorOf(Delivery delivery, String reason) {
    return delivery.steps.endsWithTimeout() && !delivery.ranStep
        ? Parked.TIMED_OUT + ": " + reason
        : reason;
  }

  private void park(Delivery delivery, String name, String reason) {
    delivery.awaited = name;
    pipeline.apply(
        delivery, new Schedule.Park(delivery.steps.deadline(name).orElseThrow(), reason));
  }

  private void fail(Delivery delivery, String error) {
    delivery.useAttempt();
    pipeline.failures.failedForGood(delivery, error, null);
  }
}
