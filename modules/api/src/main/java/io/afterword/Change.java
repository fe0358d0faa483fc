package io.afterword;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * One captured insert, update or delete of one row, for one trigger.
 *
 * @param <T> the entity type, or {@link Row}
 */
public interface Change<T> {
  /** The idempotency key: a UUID that stays the same on every attempt. */
  String id();

  String trigger();

  String table();

  Operation operation();

  /** The row's primary key. */
  Row key();

  /**
   * The row as the writer left it; on delete, the deleted row.
   *
   * @throws IllegalStateException for an entity of whose deleted row only the key was captured
   */
  T row();

  /** The row before an update. Null for other operations, and where it was not captured. */
  @Nullable T before();

  /** The captured columns that an update changed; all of them where that is not known. */
  Set<String> changedColumns();

  /** Counts from 1. Waiting for a service that is unavailable uses no attempt. */
  int attempt();

  Instant capturedAt();

  Origin origin();

  /**
   * Whether the change lacks a value, which then reads as NULL: it was captured before the trigger
   * named that column, or while the table had none of that name. Also true for a large row that
   * release 0.1 captured by its key, whose values are read at its turn.
   */
  boolean incomplete();

  /** Starts the call's time-out again, for long work that is making progress. */
  void keepAlive();

  /**
   * Runs one of several calls for this change, and stores its value before it returns. When the
   * handler runs again for the change, it gets the stored value and the step does not run.
   *
   * @param name unique among the change's steps: up to 64 letters, digits and {@code _ - . :}
   * @param type text, a number, a boolean, an enum, a {@code UUID}, a {@code java.time} value,
   *     {@code byte[]}, {@code Void}, or a record of these, of lists and of maps with text keys
   * @throws Exception what the step throws; nothing is stored then
   */
  <V> V step(String name, Class<V> type, StepFunction<V> step) throws Exception;

  /** A {@link #step} whose value is a list. */
  <V> List<V> listStep(String name, Class<V> elementType, StepFunction<List<V>> step)
      throws Exception;

  /** A {@link #step} that holds no thread. The stage completes once the value is stored. */
  <V> CompletionStage<V> stepAsync(
      String name, Class<V> type, StepFunction<? extends CompletionStage<V>> step);

  /** A {@link #stepAsync} whose value is a list. */
  <V> CompletionStage<List<V>> listStepAsync(
      String name, Class<V> elementType, StepFunction<? extends CompletionStage<List<V>>> step);

  /**
   * The secret by which a service's later answer finds this change. It is safe in a URL, and the
   * same on every attempt.
   */
  default String callbackToken() {
    return callbackToken(Outcome.AwaitCallback.DEFAULT_NAME);
  }

  /** The token of one of several callbacks. */
  String callbackToken(String name);

  /** The body that had been delivered for {@link #callbackToken()} when this call began. */
  default Optional<String> callback() {
    return callback(Outcome.AwaitCallback.DEFAULT_NAME);
  }

  /** The body of one of several callbacks. */
  Optional<String> callback(String name);

  /**
   * Whether the time of {@link Outcome#awaitCallback} ran out with no callback. The handler may go
   * on without it. If it awaits the callback again, the change becomes a dead letter.
   */
  default boolean callbackTimedOut() {
    return callbackTimedOut(Outcome.AwaitCallback.DEFAULT_NAME);
  }

  /** The same for one of several callbacks. */
  boolean callbackTimedOut(String name);

  /** Starts building a change by hand, for a handler's unit test. */
  static <T> ChangeBuilder<T> builder(Operation operation, T row) {
    return new ChangeBuilder<>(operation, row);
  }
}
