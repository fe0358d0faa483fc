package io.afterword.core.operations;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Runs, and what happened to one row. */
public interface History {

  /**
   * A page of runs, latest change first. Unless the filter has a key or ids, one page searches
   * about 120,000 runs, so it may be short or empty and still have a next.
   *
   * @param cursor null for the first page
   */
  Page<Run> runs(String trigger, Filter filter, @Nullable String cursor, int size);

  /** A row's latest changes, and what it is waiting for. */
  Timeline timeline(String trigger, Object... key);

  /**
   * Blocks until the row's changes that are committed by now have ended, as runs or dead letters.
   *
   * @return false if the time ran out first
   */
  boolean await(String trigger, Duration timeout, Object... key);

  /**
   * Calls the handler again for a change that has ended, with the same idempotency key, as after a
   * crash between call and commit. The write-back is not repeated. It is meant for tests, and does
   * not ask whether the trigger is repeatable.
   */
  void redeliver(String trigger, String changeId);

  /**
   * Serves an erasure request: removes a row's key, images, written values, summaries and errors
   * from Afterword's tables, for every trigger and change stream on its table. Its pending changes
   * and dead letters are discarded, so {@link #await} first if they should still be handled. The
   * table itself is not touched.
   */
  Erasure forget(String table, Object... key);
}
