package io.afterword;

import java.time.Instant;
import java.util.Set;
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

  /** Starts building a change by hand, for a handler's unit test. */
  static <T> ChangeBuilder<T> builder(Operation operation, T row) {
    return new ChangeBuilder<>(operation, row);
  }
}
