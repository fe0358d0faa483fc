package io.afterword.core.operations;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.Row;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What happened to one row.
 *
 * @param row its captured and written columns as they are now; null if there is no such row
 * @param entries its changes, oldest first
 * @param truncated whether it has more changes than are shown
 * @param waitingFor why its oldest pending change has not ended; null if none is pending
 * @param erased the columns whose result a writer has set back to NULL, with no run since
 */
public record Timeline(
    String trigger,
    String key,
    @Nullable Row row,
    List<Entry> entries,
    boolean truncated,
    @Nullable String waitingFor,
    List<String> erased) {
  /** At most this many of the latest runs are shown, and as many of the oldest pending changes. */
  public static final int MAX_ENTRIES = 100;

  /**
   * One change. An image is null where the operation has none or the journal no longer has it, and
   * holds the key alone if the row was too large to capture.
   *
   * @param id the idempotency key
   * @param steps what its calls have stored, oldest first
   * @param run null while the change is pending
   * @param waitingFor null once it has ended
   * @param dueAt the time of its next try, or at which its wait for a callback ends
   */
  public record Entry(
      String id,
      Operation operation,
      Origin origin,
      Instant capturedAt,
      @Nullable Row before,
      @Nullable Row after,
      List<FailedAttempt> failedAttempts,
      List<StepEntry> steps,
      @Nullable Run run,
      @Nullable String waitingFor,
      @Nullable Instant dueAt) {}
}
