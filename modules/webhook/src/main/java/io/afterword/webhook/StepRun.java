package io.afterword.webhook;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One call of the handler for a webhook with steps or a callback. It goes through all the steps
 * each time: those that are stored make no request, and one that awaits its callback ends the run.
 */
final class StepRun {
  private final List<WebhookStep> steps;
  private final Change<Row> change;
  private final Caller caller;
  private final Map<String, ReplyValues> replies = new HashMap<>();
  private final Map<String, @Nullable Object> columns = new LinkedHashMap<>();
  private final List<SqlStatement.Bound> statements = new ArrayList<>();
  private final List<String> remarks = new ArrayList<>();

  StepRun(List<WebhookStep> steps, Change<Row> change, Caller caller) {
    this.steps = steps;
    this.change = change;
    this.caller = caller;
  }

  CompletableFuture<Outcome> start() {
    CompletableFuture<?> earlier = CompletableFuture.completedFuture(null);
    for (WebhookStep step : steps) {
      Map<String, String> headers = step.endpoint().service().template().askCallHeaders();
      earlier = earlier.thenCompose(ended -> run(step, headers));
    }
    return earlier.thenApply(ended -> together());
  }

  private CompletableFuture<?> run(WebhookStep step, Map<String, String> headers) {
    return step.endpoint()
        .values(change, caller.context())
        .thenCompose(
            values ->
                change
                    .stepAsync(
                        step.name(),
                        String.class,
                        key ->
                            call(
                                step,
                                forStep(step, values, step.alone() ? change.id() : key),
                                headers))
                    .thenApply(text -> new StoredReply(Json.parseOrMissing(text)))
                    .thenCompose(
                        stored -> finish(step, forStep(step, values, stored.key()), stored)))
        .exceptionally(
            failure -> {
              Outcome outcome = EarlyOutcome.of(failure);
              throw new EarlyOutcome(
                  outcome instanceof Outcome.AwaitCallback
                      ? outcome
                      : outcome.withSummary(about(step, outcome.summary())));
            });
  }

  private TemplateValues forStep(WebhookStep step, TemplateValues values, String key) {
    Callback callback = step.endpoint().callback();
    return values.forStep(key, replies, callback == null ? "" : callback.url(change, step.name()));
  }

  /** A reply that cannot be used is not stored, so no later step runs, and a retry calls again. */
  private CompletableFuture<String> call(
      WebhookStep step, TemplateValues values, Map<String, String> headers) {
    StepGuard.checkNames(change, steps);
    change.keepAlive();
    return step.endpoint()
        .call(List.of(values), headers, caller)
        .thenCompose(reply -> toStore(step, values, reply))
        .exceptionally(
            failure -> {
              Outcome outcome = EarlyOutcome.of(failure);
              if (outcome instanceof Outcome.Done) {
                String reason = String.valueOf(outcome.summary());
                step.checkUnneeded(reason);
                return StoredReply.ofNothing(values.id(), reason);
              }
              throw new EarlyOutcome(outcome);
            });
  }

  private static CompletableFuture<String> toStore(
      WebhookStep step, TemplateValues values, ReplyContent reply) {
    Callback callback = step.endpoint().callback();
    if (callback != null) {
      callback.reference(reply);
      return CompletableFuture.completedFuture(
          StoredReply.of(values.id(), reply, callback.pathsInReply()));
    }
    return StepGuard.checkFit(step, values, reply)
        .thenApply(fits -> StoredReply.of(values.id(), reply, step.paths()));
  }

  private CompletableFuture<?> finish(WebhookStep step, TemplateValues values, StoredReply stored) {
    Callback callback = step.endpoint().callback();
    if (stored.doneReason().isPresent()) {
      goOnWithout(step, stored.doneReason().get());
    } else if (callback == null) {
      accept(step, values, stored);
    } else if (callback.continuesOnTimeout() && change.callbackTimedOut(step.name())) {
      goOnWithout(step, "No callback came in time");
    } else {
      String body =
          change
              .callback(step.name())
              .orElseThrow(() -> new EarlyOutcome(callback.await(step.name(), stored)));
      return acceptCallback(step, values, ReplyContent.ofCallback(body), !body.isEmpty());
    }
    return CompletableFuture.completedFuture(null);
  }

  /** A callback counts once, so another attempt would only read the same one. */
  private CompletableFuture<?> acceptCallback(
      WebhookStep step, TemplateValues values, ReplyContent body, boolean hasContent) {
    try {
      step.endpoint().service().rules().checkBody("The callback", body, hasContent);
      accept(step, values, body);
      return StepGuard.checkFit(step, values, body);
    } catch (EarlyOutcome early) {
      if (!(early.outcome() instanceof Outcome.Done)) {
        throw EarlyOutcome.fail(
            early.getMessage() + step.endpoint().service().errorText().of(body));
      }
      goOnWithout(step, String.valueOf(early.getMessage()));
      return CompletableFuture.completedFuture(null);
    }
  }

  private void goOnWithout(WebhookStep step, String reason) {
    step.checkUnneeded(reason);
    remarks.add(about(step, reason));
  }

  private void accept(WebhookStep step, TemplateValues values, ReplyValues reply) {
    Outcome outcome = step.outcome(values, reply);
    replies.put(step.name(), reply);
    if (outcome instanceof Outcome.Update update) {
      columns.putAll(update.values());
    } else if (outcome instanceof Outcome.Transaction transaction) {
      statements.addAll(((StatementWork) transaction.work()).statements());
    }
  }

  private Outcome together() {
    String summary = remarks.isEmpty() ? null : String.join("; ", remarks);
    if (!statements.isEmpty()) {
      return new Outcome.Transaction(new StatementWork(statements), columns, summary);
    }
    return columns.isEmpty() ? new Outcome.Done(summary) : new Outcome.Update(columns, summary);
  }

  private static String about(WebhookStep step, @Nullable String text) {
    return (step.alone() ? "" : "Step " + step.name() + ": ") + text;
  }
}
