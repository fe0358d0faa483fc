package io.afterword.core.internal.trigger;

import io.afterword.AsyncHandler;
import io.afterword.BatchHandler;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.TriggerHandler;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.Repertoire;
import io.afterword.core.internal.schema.WireValues;
import io.afterword.core.spi.shared.Texts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A user's trigger with its settings, bound to the live table. */
public record BoundTrigger<T>(
    Trigger<T> trigger,
    TriggerHandler<T> handler,
    TriggerSettings settings,
    Definition definition,
    Function<Row, T> mapping) {
  /** Reduces the three kinds of handler to one. Only a batch handler gets more than one change. */
  @SuppressWarnings("FutureReturnValueIgnored")
  public CompletionStage<?> call(List<Change<T>> changes) throws Exception {
    CompletionStage<?> answer = ask(changes);
    BiFunction<Change<T>, Outcome, Outcome> mapping = trigger.outcomeMapping().orElse(null);
    if (mapping == null || answer == null) {
      return answer;
    }
    Function<Object, List<Outcome>> mapAll =
        given -> {
          List<Outcome> outcomes = outcomes(given, changes.size());
          return IntStream.range(0, changes.size())
              .mapToObj(i -> mapping.apply(changes.get(i), outcomes.get(i)))
              .toList();
        };
    CompletableFuture<List<Outcome>> mapped = answer.thenApply(mapAll).toCompletableFuture();
    // A time-out cancels the stage that is returned, and must reach the handler's own.
    mapped.exceptionally(
        error -> {
          answer.toCompletableFuture().cancel(true);
          return List.of();
        });
    return mapped;
  }

  private CompletionStage<?> ask(List<Change<T>> changes) throws Exception {
    if (handler instanceof Handler<T> blocking) {
      return CompletableFuture.completedFuture(blocking.handle(changes.get(0)));
    } else if (handler instanceof AsyncHandler<T> async) {
      return async.handle(changes.get(0));
    }
    return ((BatchHandler<T>) handler).handleAsync(changes);
  }

  /** What a call's stage completed with, as one outcome for each change. */
  public static List<Outcome> outcomes(@Nullable Object answer, int expected) {
    List<?> answers = answer instanceof List<?> list ? list : Collections.singletonList(answer);
    List<Outcome> outcomes = new ArrayList<>(expected);
    for (Object each : answers) {
      if (each != null) {
        outcomes.add((Outcome) each);
      }
    }
    if (answers.size() != expected || outcomes.size() != expected) {
      throw new IllegalStateException(
          "Expected %s outcomes from the handler, found %s; return Outcome.done() if there is nothing to write"
              .formatted(expected, outcomes.size()));
    }
    return Collections.unmodifiableList(outcomes);
  }

  /**
   * What the trigger's rules make of a call's exception, for each of its changes. One bad row must
   * not fail a batch, so that is split.
   *
   * @throws IllegalStateException if a rule throws, or answers as if the work were done
   */
  public Optional<Outcome> outcomeOf(Throwable error, int changes) {
    Outcome outcome;
    try {
      outcome = trigger.outcomeOf(error).orElse(null);
    } catch (RuntimeException e) {
      throw new IllegalStateException("onException threw " + Texts.describe(e), error);
    }
    if (outcome instanceof Outcome.Fail fail) {
      return Optional.of(changes > 1 ? Outcome.splitBatch(fail.summary()) : fail);
    } else if (outcome == null
        || outcome instanceof Outcome.Unavailable
        || outcome instanceof Outcome.Retry
        || outcome instanceof Outcome.RetryAfter) {
      return Optional.ofNullable(outcome);
    }
    throw new IllegalStateException(
        "Expected fail, unavailable, retry or retryAfter from onException, found %s; catch the exception in the handler"
            .formatted(outcome.getClass().getSimpleName()),
        error);
  }

  public int batchSize() {
    return handler instanceof BatchHandler<T>
        ? settings.batch().orElse(TriggerSettings.Batch.DEFAULT).size()
        : 1;
  }

  /**
   * Encodes an update for its columns.
   *
   * @throws IllegalArgumentException if a column may not be written, or a value does not fit
   */
  public Result result(Outcome.Update update, Fingerprint seen) {
    List<String> columns = new ArrayList<>(update.values().size());
    List<@Nullable String> values = new ArrayList<>(update.values().size());
    for (var entry : update.values().entrySet()) {
      Column column = settable(entry.getKey());
      columns.add(column.name());
      values.add(WireValues.encode(column, entry.getValue()));
    }
    if (trigger.counter().isPresent()) {
      columns.add(writable(trigger.counter().get()).name());
      values.add("+1");
    }
    return new Result(
        columns, values, seen, update.summary() == null ? null : Texts.line(update.summary()));
  }

  /**
   * The same for a dead letter's row, where a character that does not fit must not hide the
   * failure.
   */
  public Result mark(Outcome.Update update, Fingerprint seen) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>(update.values());
    values.replaceAll(
        (column, value) ->
            value instanceof String text ? Repertoire.fit(settable(column), text) : value);
    return result(new Outcome.Update(values, update.summary()), seen);
  }

  /** A column of a result: one of the trigger's writes, or its counter. */
  public Column writable(String name) {
    return trigger
        .counter()
        .filter(name::equalsIgnoreCase)
        .flatMap(definition.table()::column)
        .orElseGet(() -> settable(name));
  }

  private Column settable(String name) {
    for (Column column : definition.writes()) {
      if (column.name().equalsIgnoreCase(name)) {
        return column;
      }
    }
    throw new IllegalArgumentException(
        "The outcome sets column %s, but the trigger's writes are %s; add it there"
            .formatted(name, definition.declaration().writes()));
  }
}
