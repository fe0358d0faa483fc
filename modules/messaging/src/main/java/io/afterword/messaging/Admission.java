package io.afterword.messaging;

import io.afterword.AsyncHandler;
import io.afterword.BatchHandler;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Origin;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.TriggerHandler;
import io.afterword.core.spi.QueueStorage;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Keeps from a subscriber's handler the messages that are not due, have expired or are invalid. */
record Admission(MessageFormat format, Clock clock) {
  /** The same kind of handler, called only with what is admitted. */
  TriggerHandler<Row> guard(TriggerHandler<Row> handler) {
    if (handler instanceof Handler<Row> blocking) {
      return (Handler<Row>)
          change -> {
            Outcome refusal = refusal(change);
            return refusal == null ? blocking.handle(change) : refusal;
          };
    } else if (handler instanceof AsyncHandler<Row> async) {
      return (AsyncHandler<Row>)
          change -> {
            Outcome refusal = refusal(change);
            return refusal == null
                ? async.handle(change)
                : CompletableFuture.completedFuture(refusal);
          };
    }
    return new GuardedBatch(this, (BatchHandler<Row>) handler);
  }

  /** Null if the handler is to be called. */
  private @Nullable Outcome refusal(Change<Row> change) {
    if (change.origin() == Origin.LIVE) {
      Long due = change.row().get("due_at", Long.class);
      Long expires = change.row().get("expires_at", Long.class);
      long now =
          due == null && expires == null
              ? 0
              : ChronoUnit.MICROS.between(Instant.EPOCH, clock.instant());
      if (expires != null && now >= expires) {
        return QueueStorage.EXPIRED;
      } else if (due != null && now < due) {
        return Outcome.retryAfter(Duration.of(due - now, ChronoUnit.MICROS)).withSummary("delayed");
      }
    }
    return format.fault(Message.body(change)).map(Outcome::fail).orElse(null);
  }

  private record GuardedBatch(Admission admission, BatchHandler<Row> handler)
      implements BatchHandler<Row> {
    @Override
    public List<Outcome> handle(List<Change<Row>> changes) throws Exception {
      return handleAsync(changes).toCompletableFuture().get();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Cancelling cannot fail.
    public CompletionStage<List<Outcome>> handleAsync(List<Change<Row>> changes) throws Exception {
      List<Optional<Outcome>> refusals = new ArrayList<>();
      List<Change<Row>> admitted = new ArrayList<>();
      for (Change<Row> change : changes) {
        Outcome refusal = admission.refusal(change);
        refusals.add(Optional.ofNullable(refusal));
        if (refusal == null) {
          admitted.add(change);
        }
      }
      CompletableFuture<List<Outcome>> call =
          admitted.isEmpty()
              ? CompletableFuture.completedFuture(List.of())
              : handler.handleAsync(admitted).toCompletableFuture();
      CompletableFuture<List<Outcome>> merged =
          call.thenApply(
              answer -> {
                Iterator<Outcome> outcomes =
                    QueueStorage.outcomes(answer, admitted.size()).iterator();
                return refusals.stream().map(refusal -> refusal.orElseGet(outcomes::next)).toList();
              });
      // A time-out cancels the stage that the engine holds, and must reach the handler's.
      merged.whenComplete((result, error) -> call.cancel(true));
      return merged;
    }
  }
}
