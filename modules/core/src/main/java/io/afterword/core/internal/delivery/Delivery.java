package io.afterword.core.internal.delivery;

import io.afterword.Origin;
import io.afterword.Row;
import io.afterword.SqlWork;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.guard.Candidate;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.limit.Budget;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.Parked.Revival;
import io.afterword.core.internal.store.PendingChanges.Open;
import io.afterword.core.internal.store.RunStore;
import io.afterword.core.internal.store.WaitingCauses;
import io.afterword.core.spi.shared.Texts;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A change in memory. It belongs to one stage at a time (mailbox, gate, call, committer), and the
 * queues between them publish its fields. Times are by the engine's clock.
 */
public final class Delivery implements Candidate {
  /** What the objects around an image take, roughly. */
  public static final int OVERHEAD_BYTES = 400;

  /** How a change came back to its mailbox. */
  public enum Fate {
    /** Not started, because the mailbox is stopping. */
    RETURNED,
    PARKED,
    ENDED,
    DEAD
  }

  public final Owner owner;
  public final long seq;
  public final long event;
  public final Captured change;
  final long arrivedAt;

  // Kept in the waiting table.
  public final boolean stored;
  Revival revival = Revival.NONE;
  long burstAt;
  long dueAt;
  int priority;
  public int attempts;
  int deferrals;
  public @Nullable String summary;
  public @Nullable Result result;

  // Set on the way to the handler.
  public volatile boolean hasSuccessor;

  private long editsAfter;
  public RowKey key = RowKey.UNKNOWN;
  boolean hasFreshKey;
  public boolean needsLoading;
  boolean isLoaded;
  boolean isForeign;
  List<String> lacking = List.of();
  boolean wasPassed;
  boolean hasLaterValues;

  public @Nullable Ruling ruling;
  @Nullable Row loaded;
  @Nullable Row loadedBefore;
  Budget.@Nullable Claim loadedBytes;
  @Nullable Fingerprint seen;
  public long queuedAt;
  public boolean isExempt;
  CrashGuard.@Nullable Suspicion suspicion;

  // Set on the way back.
  Fate fate = Fate.RETURNED;
  public RunStatus status = RunStatus.DONE;
  long calledAt;
  long failedAt;
  @Nullable Throwable thrown;
  public @Nullable SqlWork work;
  @Nullable Result mark;
  boolean hadWork;
  public boolean mayHaveRun;
  int commitTries;
  boolean isReported;
  int lostConnections;
  ReplyClaim.@Nullable Part reply;
  private @Nullable Runnable cleanup;

  public Delivery(Owner owner, Open open) {
    this(
        owner,
        open.seq(),
        open.event(),
        open.change(),
        open.change().capturedAt() + open.skew(),
        false);
  }

  public Delivery(Owner owner, Parked parked) {
    this(owner, parked.seq(), parked.event(), parked.change(), parked.arrivedAt(), true);
    revival = parked.revival();
    burstAt = parked.burstAt();
    dueAt = parked.dueAt();
    priority = parked.priority();
    attempts = parked.attempts();
    deferrals = parked.deferrals();
    summary = parked.reason();
    result = parked.result();
    mayHaveRun = result != null;
  }

  private Delivery(
      Owner owner, long seq, long event, Captured change, long arrivedAt, boolean stored) {
    this.owner = owner;
    this.seq = seq;
    this.event = event;
    this.change = change;
    this.arrivedAt = arrivedAt;
    this.stored = stored;
    this.burstAt = arrivedAt;
    this.dueAt = arrivedAt;
    this.priority = change.priority();
    this.editsAfter = change.origin() == Origin.REPLAY ? change.outboxId() : change.place();
  }

  public long seq() {
    return seq;
  }

  public long event() {
    return event;
  }

  @Override
  public Captured change() {
    return change;
  }

  @Override
  public RowKey key() {
    return key;
  }

  @Override
  public @Nullable Fingerprint seen() {
    Result kept = result;
    return kept == null || kept.seen() == null ? seen : kept.seen();
  }

  @Override
  public List<String> lacking() {
    return lacking;
  }

  @Override
  public boolean isRetried() {
    return revival != Revival.NONE;
  }

  @Override
  public long editsAfter() {
    return editsAfter;
  }

  @Override
  public boolean hasSuccessor() {
    return hasSuccessor;
  }

  @Override
  public boolean isConfirmed() {
    return revival == Revival.CONFIRMED;
  }

  /** For a dry run, whose changes have no place in the outbox. */
  public void countEditsAfter(long outboxId) {
    editsAfter = outboxId;
  }

  /** Notes that no other row has had its key, as far as any pending change is concerned. */
  public void noteFreshKey() {
    hasFreshKey = true;
  }

  public long orderGroup() {
    return change.orderGroup();
  }

  /** Whether the change has a row in the waiting table. */
  public boolean isStored() {
    return stored;
  }

  public Fate fate() {
    return fate;
  }

  public RunStatus status() {
    return status;
  }

  /** The outcome's summary, or why the change failed or waits. */
  public @Nullable String summary() {
    return summary;
  }

  public @Nullable Result result() {
    return result;
  }

  /** Whether the handler answered with a transaction. */
  public boolean hadWork() {
    return hadWork;
  }

  public int priority() {
    return priority;
  }

  public int weight() {
    return change.weight() + OVERHEAD_BYTES;
  }

  /** Roughly what its images take in the database, with the large values that are kept apart. */
  public long storedBytes() {
    return change.weight() + (needsLoading ? largeValueBytes() : 0);
  }

  long largeValueBytes() {
    return change.size() * (change.imageBefore() == null ? 1 : 2);
  }

  /** Notes that a later live change of the row exists; returns whether that is news. */
  public boolean noteSuccessor() {
    boolean news = !hasSuccessor;
    hasSuccessor = true;
    return news;
  }

  /** Takes over the burst of a change that ended without a call. */
  public void follow(Delivery previous) {
    if (previous.status == RunStatus.COALESCED) {
      burstAt = previous.burstAt;
    }
  }

  public Optional<RunStore.Failure> failure() {
    Throwable error = status == RunStatus.DEAD ? thrown : null;
    return failedAt == 0
        ? Optional.empty()
        : Optional.of(
            new RunStore.Failure(
                owner.mailboxId(),
                seq,
                failedAt,
                attempts,
                String.valueOf(summary),
                error == null ? null : Texts.stackTrace(error)));
  }

  boolean awaitsValues() {
    return needsLoading && !isLoaded;
  }

  /** Whether it was last put off because its service refused it. */
  public boolean wasRefused() {
    return summary != null && summary.startsWith(WaitingCauses.UNAVAILABLE);
  }

  /** A change for the current row that led to no call was never a change, and leaves no run. */
  public boolean leavesRun() {
    return !change.isForCurrentRow() || attempts > 0 || status == RunStatus.DEAD || isRetried();
  }

  /** The columns to set: the handler's result or, for a dead letter, the mark on its row. */
  public @Nullable Result update() {
    return status == RunStatus.DONE ? result : mark;
  }

  /** Whether it has a transaction that was computed without some of its columns. */
  public boolean isIncompleteEffect() {
    return status == RunStatus.DONE && hadWork && !lacking.isEmpty() && !isRetried();
  }

  /** Whether its effect must not run after later changes of its row. */
  public boolean isRetriedInOrder() {
    return isRetried() && revival != Revival.LATE;
  }

  /** How many write-backs in a row will have led to whatever this one fires. */
  public int depthOfEffects() {
    return isRetried() ? 1 : change.depth() + 1;
  }

  /** Adds something to do once the change leaves the delivery stages. */
  void onRelease(Runnable action) {
    Runnable earlier = cleanup;
    cleanup =
        earlier == null
            ? action
            : () -> {
              earlier.run();
              action.run();
            };
  }

  public void release() {
    Runnable action = cleanup;
    cleanup = null;
    dropValues();
    releaseClaims();
    work = null;
    if (action != null) {
      action.run();
    }
  }

  /** Lets go of loaded values before the call. They are loaded again at its turn. */
  void unload() {
    isLoaded = false;
    dropValues();
    releaseClaims();
  }

  /** Charges its values and its reply to another account; false if that has no room for them. */
  boolean moveClaimsTo(Budget.Account account) {
    long bytes =
        (loadedBytes == null ? 0 : largeValueBytes() + weight())
            + (reply == null ? 0 : Math.max(reply.bytes(), result == null ? 0 : result.weight()));
    if (bytes == 0) {
      return true;
    }
    Budget.Claim moved = account.tryClaim(bytes);
    if (moved != null) {
      onRelease(moved::release);
      releaseClaims();
    }
    return moved != null;
  }

  private void dropValues() {
    loaded = null;
    loadedBefore = null;
  }

  private void releaseClaims() {
    Budget.Claim values = loadedBytes;
    ReplyClaim.Part part = reply;
    loadedBytes = null;
    reply = null;
    if (values != null) {
      values.release();
    }
    if (part != null) {
      part.release().run();
    }
  }

  /** Hands the change back to its mailbox. */
  void report(Fate fate) {
    this.fate = fate;
    owner.report(List.of(this));
  }
}
