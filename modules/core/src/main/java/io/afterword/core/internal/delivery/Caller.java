package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.SqlWork;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.spi.shared.Texts;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Calls one trigger's handler, and tells the pipeline what came of it. */
record Caller<T>(Pipeline<T> pipeline) {

  /** Runs the handler on this thread, and runs {@code returned} once the thread is free again. */
  void call(Call call, Runnable returned) {
    String obstacle = pipeline.crashGuard().recordCall(call);
    if (obstacle != null) {
      returned.run();
      if (call.end()) {
        pipeline.dispatcher.ended(call, List.of());
        call.deliveries.forEach(delivery -> pipeline.putOff(delivery, obstacle));
      }
      return;
    }
    List<Change<T>> changes = new ArrayList<>(call.deliveries.size());
    Map<Delivery, RuntimeException> undecodable = new HashMap<>(0);
    CompletionStage<?> stage =
        call.run(
            () -> {
              decode(call, changes, undecodable);
              return changes.isEmpty()
                  ? CompletableFuture.completedFuture(List.of())
                  : invoke(call, changes);
            });
    returned.run();
    stage.whenComplete(
        (answer, error) -> {
          try {
            if (call.end()) {
              answered(call, answer, error, undecodable);
            } else {
              discard(answer);
            }
          } catch (Throwable e) {
            pipeline.holdups().died("handling of an answer", e);
          }
        });
  }

  void timeOut(Call call) {
    if (call.end()) {
      TimeoutException hung = call.whereItHangs();
      call.interrupt();
      pipeline.dispatcher.ended(call, List.of());
      String error =
          "The call timed out after " + pipeline.bound.settings().timeout().toMillis() + " ms";
      for (Delivery delivery : call.deliveries) {
        delivery.useAttempt();
        pipeline.failures.timedOut(delivery, error, delivery.owner.isGone() ? null : hung);
      }
    }
  }

  private void decode(
      Call call, List<Change<T>> changes, Map<Delivery, RuntimeException> undecodable) {
    for (Delivery delivery : call.deliveries) {
      try {
        HandledChange<T> change =
            new HandledChange<>(pipeline.bound, pipeline.images(), delivery, call);
        delivery.values().fingerprint(change.image());
        changes.add(change);
      } catch (RuntimeException e) {
        undecodable.put(delivery, e);
      }
    }
  }

  private CompletionStage<?> invoke(Call call, List<Change<T>> changes) throws Exception {
    Delivery first = call.deliveries.get(0);
    MDC.put("trigger", pipeline.bound.definition().name());
    if (call.deliveries.size() == 1) {
      MDC.put("key", first.key().text());
      MDC.put("change", first.change.id());
    }
    try {

      return pipeline.listeners.all().isEmpty()
          ? pipeline.bound.call(changes)
          : pipeline.listeners.observe(
              pipeline.bound, changes, () -> call.isOverdue(System.nanoTime()));
    } finally {
      MDC.clear();
    }
  }

  private void answered(
      Call call,
      @Nullable Object answer,
      @Nullable Throwable error,
      Map<Delivery, RuntimeException> undecodable) {
    List<Delivery> called = call.deliveries;
    if (!undecodable.isEmpty()) {
      called = called.stream().filter(each -> !undecodable.containsKey(each)).toList();
    }
    Throwable failure =
        error instanceof CompletionException wrapper && wrapper.getCause() != null
            ? wrapper.getCause()
            : error;
    List<Outcome> outcomes = List.of();
    try {
      if (failure == null) {
        outcomes = BoundTrigger.outcomes(answer, called.size());
      } else {
        outcomes = outcomesOf(failure, called.size());
      }
    } catch (IllegalStateException e) {
      failure = e;
    }
    pipeline.dispatcher.ended(call, outcomes);
    undecodable.forEach(pipeline.failures::undecodable);
    List<Delivery> split = new ArrayList<>(0);
    for (int i = 0; i < called.size(); i++) {
      Delivery delivery = called.get(i);
      if (outcomes.isEmpty() && failure != null) {
        threw(delivery, failure, called.size() == 1);
      } else if (outcomes.get(i) instanceof Outcome.SplitBatch && called.size() > 1) {
        delivery.batchLimit = called.size() / 2;
        delivery.unload();
        split.add(delivery);
      } else {
        accept(delivery, outcomes.get(i), failure);
      }
    }
    if (!split.isEmpty()) {
      pipeline.offer(split);
    }
  }

  /** Empty for an exception that simply uses an attempt. */
  private List<Outcome> outcomesOf(Throwable failure, int changes) {
    if (refusalIn(failure).isPresent()) {
      return List.of();
    }
    Outcome outcome = pipeline.bound.outcomeOf(failure, changes).orElse(null);
    if (outcome == null && isRefusedConnection(failure)) {
      outcome = Outcome.unavailable(Texts.describe(failure));
    }
    return outcome == null ? List.of() : Collections.nCopies(changes, outcome);
  }

  private static Optional<Throwable> refusalIn(Throwable failure) {
    return Texts.causes(failure).stream().filter(StepRefused.class::isInstance).findFirst();
  }

  private void threw(Delivery delivery, Throwable failure, boolean wasAlone) {
    delivery.useAttempt();
    Optional<Throwable> refusal = refusalIn(failure);
    if (refusal.isPresent() && wasAlone) {
      pipeline.failures.failedForGood(
          delivery, String.valueOf(refusal.get().getMessage()), failure);
    } else {
      pipeline.failures.failed(delivery, Texts.describe(failure), failure);
    }
  }

  private void accept(Delivery delivery, Outcome outcome, @Nullable Throwable thrown) {
    Timing timing = pipeline.timing();
    Schedule schedule = pipeline.schedule;
    if (outcome instanceof Outcome.Unavailable unavailable) {
      pipeline.heldUp(delivery, Kind.UNAVAILABLE, unavailable.summary());
      delivery.retry = delivery.retry.withDeferrals(delivery.retry.deferrals() + 1);
      double jitter = timing.jitter().getAsDouble();
      pipeline.apply(
          delivery, schedule.whileUnavailable(delivery, unavailable, timing.now(), jitter));
      return;
    } else if (outcome instanceof Outcome.RetryAfter retry) {
      // It takes its turn among those that were put off, but no backoff grows by it.
      delivery.retry = delivery.retry.withDeferrals(Math.max(1, delivery.retry.deferrals()));
      pipeline.apply(delivery, schedule.onRequest(delivery, retry, timing.now()));
      return;
    } else if (outcome instanceof Outcome.AwaitCallback wait) {
      pipeline.callbacks().await(delivery, wait);
      return;
    } else if (Expiry.hasPassed(outcome)) {
      pipeline.finish(delivery, RunStatus.EXPIRED, outcome.summary());
      return;
    }
    delivery.useAttempt();
    if (outcome instanceof Outcome.Fail || outcome instanceof Outcome.SplitBatch) {
      pipeline.failures.failedForGood(delivery, String.valueOf(outcome.summary()), thrown);
      return;
    } else if (outcome instanceof Outcome.Retry retry) {
      pipeline.failures.retry(delivery, retry, thrown);
      return;
    }
    SqlWork work = outcome instanceof Outcome.Transaction transaction ? transaction.work() : null;
    delivery.hadWork = work != null;
    if (work instanceof AutoCloseable resource) {
      pipeline.threads.openWork().add(delivery, resource);
    }
    Outcome.Update update = columnsOf(outcome);
    if (!update.values().isEmpty()) {
      try {
        delivery.result = pipeline.bound.result(update, requireNonNull(delivery.values().seen()));
      } catch (RuntimeException e) {
        pipeline.failures.failedForGood(delivery, String.valueOf(e.getMessage()), null);
        return;
      }
    }
    pipeline.done(delivery, work, outcome.summary());
  }

  private static Outcome.Update columnsOf(Outcome outcome) {
    if (outcome instanceof Outcome.Transaction transaction) {
      return new Outcome.Update(transaction.values(), null);
    }
    return outcome instanceof Outcome.Update update ? update : new Outcome.Update(Map.of(), null);
  }

  private static boolean isRefusedConnection(Throwable error) {
    return Texts.causes(error).stream()
        .anyMatch(
            cause ->
                cause instanceof ConnectException
                    || cause instanceof NoRouteToHostException
                    || cause instanceof UnknownHostException
                    || (cause instanceof SQLException sql
                        && String.valueOf(sql.getSQLState()).startsWith("08")));
  }

  /** A late outcome is never run, but may hold a resource. */
  private static void discard(@Nullable Object answer) {
    for (Object outcome :
        answer instanceof List<?> list ? list : Collections.singletonList(answer)) {
      if (outcome instanceof Outcome.Transaction transaction
          && transaction.work() instanceof AutoCloseable resource) {
        OpenWork.close(resource);
      }
    }
  }
}
