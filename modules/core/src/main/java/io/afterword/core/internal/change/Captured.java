package io.afterword.core.internal.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.internal.change.ChangeKind.Backfill;
import io.afterword.core.internal.change.ChangeKind.Recheck;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.util.Json;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One outbox row. Times are microseconds since 1970 by the database's clock.
 *
 * @param follows an order group whose earlier changes must end first, because the row came from it;
 *     or 0
 * @param depth how many write-backs in a row led to this change
 * @param job the job that made a replay or backfill, or 0
 * @param size the bytes of the row's text and binary values, captured or not
 * @param oldRow the image of the row before an update or a delete
 */
public record Captured(
    long outboxId,
    long capturedAt,
    Operation operation,
    ChangeKind kind,
    long layout,
    long keyHash,
    long orderGroup,
    long follows,
    int priority,
    int depth,
    long job,
    long size,
    byte @Nullable [] oldRow,
    byte @Nullable [] newImage) {
  private static final int OVERHEAD_BYTES = 128;

  /** Takes a stored old image too, which for these kinds is no row. */
  public Captured {
    if (kind instanceof Backfill || kind instanceof Recheck) {
      oldRow = null;
    }
  }

  /** The idempotency key. Outbox ids can start again, so the time is part of it. */
  public static String id(long capturedAt, long outboxId) {
    long version8 = ((capturedAt / 1000) << 16) | 0x8000 | (capturedAt % 1000);
    return new UUID(version8, Long.MIN_VALUE | outboxId).toString();
  }

  public String id() {
    return id(capturedAt, outboxId);
  }

  public Origin origin() {
    return kind.origin();
  }

  /** The image that the handler's row comes from; null if not even the key could be captured. */
  public byte @Nullable [] image() {
    return operation == Operation.DELETE ? oldRow : newImage;
  }

  /** What is stored as the old image; see {@link ChangeKind#of}. An erased change has none. */
  public byte @Nullable [] storedOldImage() {
    return kind instanceof Recheck recheck && newImage != null
        ? Json.write(List.of(recheck.edits(), recheck.doubts())).getBytes(UTF_8)
        : oldRow;
  }

  /** The image of the row before an update. */
  public byte @Nullable [] imageBefore() {
    return operation == Operation.UPDATE ? oldRow : null;
  }

  /** The outbox id after which notes tell what has become of the change's row. */
  public long place() {
    return kind.position() == 0 || kind instanceof Recheck ? outboxId : kind.position();
  }

  /** Whether it has no values of its own, and stands for the row as it is at its turn. */
  public boolean isForCurrentRow() {
    return kind instanceof Recheck || kind instanceof ChangeKind.Erasure;
  }

  /** Whether a writer brought a new row to its key. */
  public boolean isInsert() {
    return isLive() && operation == Operation.INSERT;
  }

  /** Whether a backfill read it from the table. */
  public boolean isScanned() {
    return kind instanceof Backfill;
  }

  public boolean isLive() {
    return kind instanceof ChangeKind.Live;
  }

  /** Whether its row or key may have earlier changes in another order group. */
  public boolean mayFollowOthers(Definition definition) {
    return isLive() && definition.mayChangeGroups(operation);
  }

  /** The most bytes that the stored form takes. */
  public int weight() {
    int images = (oldRow == null ? 0 : oldRow.length) + (newImage == null ? 0 : newImage.length);
    return OVERHEAD_BYTES + images + (kind instanceof Recheck recheck ? recheck.weight() : 0);
  }

  public Captured withId(long outboxId, long capturedAt) {
    return with(outboxId, capturedAt, oldRow, newImage);
  }

  public Captured withImages(byte @Nullable [] oldRow, byte @Nullable [] newImage) {
    return with(outboxId, capturedAt, oldRow, newImage);
  }

  private Captured with(long id, long at, byte @Nullable [] before, byte @Nullable [] after) {
    return new Captured(
        id,
        at,
        operation,
        kind,
        layout,
        keyHash,
        orderGroup,
        follows,
        priority,
        depth,
        job,
        size,
        before,
        after);
  }
}
