package io.afterword.core.internal.store;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Result;
import io.afterword.core.spi.shared.Texts;
import org.jspecify.annotations.Nullable;

/**
 * A row of the waiting table. Times are by the engine's clock.
 *
 * @param event the journal event that accepted the change
 * @param burstAt when the first of the changes that this one coalesced arrived
 * @param deferrals how often it was put off without using an attempt
 * @param result an update that is ready to be applied
 */
public record Parked(
    long mailboxId,
    long seq,
    State state,
    long dueAt,
    int priority,
    String rowKey,
    long event,
    long arrivedAt,
    long burstAt,
    int attempts,
    int deferrals,
    Revival revival,
    @Nullable String reason,
    @Nullable Result result,
    Captured change) {
  /** How the error begins of a dead letter whose result waits for an operator. */
  public static final String WITHHELD = "The result was not written, since ";

  /** How the error begins of a dead letter whose callback did not come in time. */
  public static final String TIMED_OUT = "No callback came in time";

  /** How the error ends of a dead letter whose retry was refused. */
  public static final String KEPT =
      "Kept, since its effect would run after later changes of its row; run it with retryLate or --late";

  /** With that ending, this much of an error fits a run's summary. */
  private static final int MAX_ERROR = 800;

  /** The error of a dead letter after its retry was refused. */
  public static String keptError(String error) {
    return Texts.cut(error, MAX_ERROR) + " | " + KEPT;
  }

  /** A parked change's place in its order group. */
  public enum State {
    /** After an earlier change of its order group. */
    BEHIND,
    /** First in its order group, and runs at its due time. */
    FIRST,
    DEAD,
    /** First in its order group, and becomes {@link #FIRST} by a callback or at its due time. */
    AWAITING
  }

  /** Whether it was a dead letter that an operator has retried, and how. */
  public enum Revival {
    NONE,
    /** Its effect must not run after later changes of its row. */
    IN_ORDER,
    LATE,
    /** As in order, and its result is written in spite of the doubt that had withheld it. */
    CONFIRMED
  }
}
