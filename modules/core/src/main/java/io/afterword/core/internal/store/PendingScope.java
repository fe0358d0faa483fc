package io.afterword.core.internal.store;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.util.Micros;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some of a trigger's pending changes.
 *
 * @param from the earliest time of capture
 * @param until the latest
 * @param job the job that made them, or 0 for those that no job made; null for both
 * @param keyHash of their row; null for any
 * @param orderGroup null for any
 * @param withDead whether dead letters count
 */
public record PendingScope(
    long from,
    long until,
    @Nullable Long job,
    @Nullable Long keyHash,
    @Nullable Long orderGroup,
    boolean withDead) {
  public static final PendingScope ALL = new PendingScope(0, Micros.NEVER, null, null, null, false);
  public static final PendingScope ALL_WITH_DEAD = withDeadUntil(Micros.NEVER);

  public static PendingScope withDeadUntil(long until) {
    return new PendingScope(0, until, null, null, null, true);
  }

  /** A job's changes are left out: it would not make them again. */
  public static PendingScope captured(long from, long until) {
    return new PendingScope(from, until, 0L, null, null, false);
  }

  public static PendingScope ofJob(long job) {
    return new PendingScope(0, Micros.NEVER, job, null, null, false);
  }

  /** Those of one row. Under an ordering key they may be in any order group. */
  public PendingScope ofRow(Declaration declaration, long hash) {
    return new PendingScope(
        from, until, job, hash, declaration.orderBy().isBlank() ? hash : null, withDead);
  }

  /** The mailboxes that can hold them. */
  public List<Long> among(MailboxIds mailboxIds) {
    return orderGroup == null ? mailboxIds.all() : List.of(mailboxIds.of(orderGroup));
  }

  public boolean includes(Captured change) {
    return change.capturedAt() >= from
        && change.capturedAt() <= until
        && (job == null || change.job() == job)
        && (keyHash == null || change.keyHash() == keyHash);
  }

  /** An exact condition. */
  String onOutbox() {
    return inTime()
        + (job == null ? "" : " AND job = " + job)
        + (keyHash == null ? "" : " AND key_hash = " + keyHash);
  }

  /** That table has no column for the job or the key's hash, so {@link #includes} narrows it. */
  String onWaiting() {
    return inTime()
        + (job == null || job == 0 ? "" : " AND NOT live")
        + (orderGroup == null ? "" : " AND line = " + orderGroup)
        + (withDead ? "" : " AND " + WaitingStore.NOT_DEAD);
  }

  private String inTime() {
    return from == 0 && until == Micros.NEVER
        ? "TRUE"
        : "captured_at BETWEEN " + from + " AND " + until;
  }
}
