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
   * @throws IllegalStateException for an entity whose row was deleted and {@link #incomplete()}
   */
  T row();

  /** The row before an update. Null for other operations, and when {@link #incomplete()}. */
  @Nullable T before();

  /** The captured columns that an update changed; all of them where that is not known. */
  Set<String> changedColumns();

  /** Counts from 1. Waiting for a service that is unavailable uses no attempt. */
  int attempt();

  Instant capturedAt();

  Origin origin();

  /**
   * Whether values were left out at capture, because the row was too large or its table had been
   * altered. They were read when the change's turn came, so they may be newer than the change. Of a
   * deleted row only the captured part remains.
   */
  boolean incomplete();

  /** Starts the call's time-out again, for long work that is making progress. */
  void keepAlive();

  /** Starts building a change by hand, for a handler's unit test. */
  static <T> ChangeBuilder<T> builder(Operation operation, T row) {
    return new ChangeBuilder<>(operation, row);
  }
}
