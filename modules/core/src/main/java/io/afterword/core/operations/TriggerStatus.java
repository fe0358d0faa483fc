package io.afterword.core.operations;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One trigger over the whole cluster. {@code running}, the breaker and the counters are as the
 * engines last published them, which they do every second.
 *
 * @param drift what is wrong with its table or database triggers; null if nothing is
 * @param pending the changes that have not ended, including the running, retrying and awaiting ones
 * @param running the changes in a call
 * @param retrying the changes that wait for another try
 * @param awaiting the changes that wait for a callback
 * @param due the pending changes that wait for no time, earlier change or manual drain
 * @param estimated whether a backlog was too large to count, so that it was sampled
 * @param oldestPending the age of the oldest pending change whose row awaits no callback; null if
 *     there is none
 * @param lastEnded about when a change last ended; null if none has
 * @param holdups what keeps its work from being done, as the engines last published; the gravest
 *     first
 */
public record TriggerStatus(
    String name,
    String table,
    State state,
    boolean paused,
    boolean capturing,
    @Nullable String drift,
    long pending,
    long running,
    long retrying,
    long awaiting,
    long due,
    long dead,
    boolean estimated,
    @Nullable Duration oldestPending,
    @Nullable Instant lastEnded,
    Counters counters,
    List<Gap> gaps,
    List<Holdup> holdups) {
  /** The first of these that applies. */
  public enum State {
    PAUSED,
    /** Changes are captured, and wait for an engine with the trigger's handler. */
    NO_ENGINE,
    DRIFTED,
    BREAKER_OPEN,
    RUNNING
  }
}
