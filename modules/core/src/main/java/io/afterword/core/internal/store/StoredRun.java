package io.afterword.core.internal.store;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Run;
import org.jspecify.annotations.Nullable;

/**
 * How one change ended. Times are microseconds.
 *
 * @param rowKey empty once the row has been forgotten
 * @param written see {@link Result#excerpt}
 */
public record StoredRun(
    long mailboxId,
    long seq,
    long event,
    String rowKey,
    long outboxId,
    long capturedAt,
    long endedAt,
    Operation operation,
    Origin origin,
    long job,
    RunStatus status,
    int attempts,
    @Nullable String summary,
    @Nullable String written) {

  /** The run of a change. */
  public static StoredRun of(
      long mailboxId,
      long seq,
      long event,
      String rowKey,
      Captured change,
      long endedAt,
      RunStatus status,
      int attempts,
      @Nullable String summary,
      @Nullable String written) {
    return new StoredRun(
        mailboxId,
        seq,
        event,
        rowKey,
        change.outboxId(),
        change.capturedAt(),
        endedAt,
        change.operation(),
        change.origin(),
        change.job(),
        status,
        attempts,
        summary,
        written);
  }

  /** As operators see it. */
  public Run run() {
    return new Run(
        Captured.id(capturedAt, outboxId),
        rowKey,
        operation,
        origin,
        job,
        status,
        attempts,
        summary,
        Result.parseExcerpt(written),
        Micros.instant(capturedAt),
        Micros.instant(endedAt));
  }

  public EndedChanges.Address address() {
    return new EndedChanges.Address(event, seq);
  }

  /** The backfill job that it came from, or 0. */
  long backfill() {
    return origin == Origin.BACKFILL ? job : 0;
  }

  /** Whether {@link #forgotten} would take anything from it. */
  boolean tellsOfRow() {
    return !rowKey.isEmpty() || summary != null;
  }

  StoredRun forgotten() {
    return new StoredRun(
        mailboxId,
        seq,
        event,
        "",
        outboxId,
        capturedAt,
        endedAt,
        operation,
        origin,
        job,
        status,
        attempts,
        null,
        null);
  }
}
