package io.afterword.core.operations;

import io.afterword.core.RunStatus;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A replay or backfill, and how far it has come.
 *
 * @param description what it was asked to cover
 * @param total how many changes it has; exact once it is done
 * @param finished about how many of them have ended
 * @param endings how they ended, as far as retention has kept their runs; empty until it is over
 * @param prunedUntil null, unless retention had removed changes of the range, up to this time
 * @param note what it is waiting for, or why it failed
 */
public record Job(
    long id,
    String trigger,
    Kind kind,
    boolean dryRun,
    String description,
    State state,
    long total,
    long finished,
    Map<RunStatus, Long> endings,
    @Nullable Instant prunedUntil,
    @Nullable String note,
    Instant createdAt,
    @Nullable Instant endedAt) {
  /** Where its changes come from. */
  public enum Kind {
    REPLAY,
    BACKFILL
  }

  /** A job whose engine has gone is queued again. */
  public enum State {
    QUEUED,
    RUNNING,
    DONE,
    CANCELLED,
    FAILED
  }

  public boolean isOver() {
    return state != State.QUEUED && state != State.RUNNING;
  }
}
