package io.afterword.core.internal.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.internal.util.Json;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One outbox row. Times are microseconds since 1970 by the database's clock.
 *
 * @param position for a replay or a recheck, the outbox id of its original; for a backfill, that of
 *     its row's latest note when the row was read
 * @param follows an order group whose earlier changes must end first, because the row came from it;
 *     or 0
 * @param depth how many write-backs in a row led to this change
 * @param job the job that made a replay or backfill, or 0
 * @param size the bytes of the row's text and binary values, captured or not
 * @param oldImage for a recheck, its {@link #inheritedEdits} and {@link #inheritedDoubts}
 */
public record Captured(
    long outboxId,
    long capturedAt,
    Operation operation,
    Origin origin,
    Remark remark,
    long layout,
    long keyHash,
    long orderGroup,
    long follows,
    long position,
    int priority,
    int depth,
    long job,
    long size,
    byte @Nullable [] oldImage,
    byte @Nullable [] newImage) {

  private static final int OVERHEAD_BYTES = 128;

  /** Anything unusual about a change. */
  public enum Remark {
    NONE,
    /** The trigger's {@code when} raised an error for this row. */
    WHEN_FAILED,
    /** Asks for a run on the current row, if the superseded change at position had no successor. */
    RECHECK,
    /** Asks for a run on the current row, in which a writer has set a result back to NULL. */
    ERASED
  }

  /** The idempotency key. Outbox ids can start again, so the time is part of it. */
  public static String id(long capturedAt, long outboxId) {
    long version8 = ((capturedAt / 1000) << 16) | 0x8000 | (capturedAt % 1000);
    return new UUID(version8, Long.MIN_VALUE | outboxId).toString();
  }

  public String id() {
    return id(capturedAt, outboxId);
  }

  /** The image that the handler's row comes from; null if not even the key could be captured. */
  public byte @Nullable [] image() {
    return operation == Operation.DELETE ? oldImage : newImage;
  }

  /** The image of the row before an update or a delete. */
  public byte @Nullable [] oldRow() {
    return origin == Origin.BACKFILL || remark == Remark.RECHECK ? null : oldImage;
  }

  /** The written columns that had been edited by the time that a recheck was made. */
  public List<String> inheritedEdits() {
    return inherited(0);
  }

  /** Those that may have been, in a gap. */
  public List<String> inheritedDoubts() {
    return inherited(1);
  }

  private List<String> inherited(int index) {
    return remark == Remark.RECHECK && oldImage != null
        ? Json.readNested(new String(oldImage, UTF_8)).get(index)
        : List.of();
  }

  /** The image of the row before an update. */
  public byte @Nullable [] imageBefore() {
    return operation == Operation.UPDATE ? oldRow() : null;
  }

  /** The outbox id after which notes tell what has become of the change's row. */
  public long place() {
    return position == 0 || remark == Remark.RECHECK ? outboxId : position;
  }

  /** Whether it has no values of its own, and stands for the row as it is at its turn. */
  public boolean isForCurrentRow() {
    return remark == Remark.RECHECK || remark == Remark.ERASED;
  }

  /** Whether a writer brought a new row to its key. */
  public boolean isInsert() {
    return isLive() && operation == Operation.INSERT;
  }

  /** Whether a backfill read it from the table. */
  public boolean isScanned() {
    return origin == Origin.BACKFILL && !isForCurrentRow();
  }

  public boolean isLive() {
    return origin == Origin.LIVE && !isForCurrentRow();
  }

  /** The most bytes that the stored form takes. */
  public int weight() {
    return OVERHEAD_BYTES
        + (oldImage == null ? 0 : oldImage.length)
        + (newImage == null ? 0 : newImage.length);
  }
}
