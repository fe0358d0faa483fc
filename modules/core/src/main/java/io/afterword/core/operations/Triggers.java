package io.afterword.core.operations;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Definitions, status, and the switches of each trigger. */
public interface Triggers {

  /** The installed triggers, in alphabetical order. */
  List<String> names();

  /** The trigger as it applies to its table now. */
  TriggerDefinition definition(String trigger);

  /** The status of every trigger, in alphabetical order. */
  List<TriggerStatus> status();

  TriggerStatus status(String trigger);

  /**
   * Stops calls on every node; capture goes on. It returns once the engines have heard, within
   * about a second. Calls in progress finish.
   */
  void pause(String trigger);

  void resume(String trigger);

  /**
   * How many pending changes were captured from {@code from} up to, not including, {@code to}. Null
   * leaves that end open.
   */
  long countPending(String trigger, @Nullable Instant from, @Nullable Instant to);

  /**
   * Throws away the changes that {@link #countPending} counts, and returns their number. Dead
   * letters stay. It waits for calls in progress; once it returns, none of the changes is handled.
   */
  long discardPending(String trigger, @Nullable Instant from, @Nullable Instant to);

  /** Drops the database triggers, as for a data load. Engines leave them off, even on restart. */
  void stopCapture(String trigger);

  /** Puts the database triggers back, and returns the gap; empty if capture was on. */
  Optional<Gap> startCapture(String trigger);

  /** The times in which changes were not captured, oldest first. A whole backfill clears them. */
  List<Gap> gaps(String trigger);
}
