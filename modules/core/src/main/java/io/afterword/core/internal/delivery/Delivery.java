package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.afterword.Origin;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.change.StepLog;
import io.afterword.core.internal.guard.Candidate;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.AttemptStore;
import io.afterword.core.internal.store.ImageDecoder;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.Parked.Revival;
import io.afterword.core.internal.store.PendingChanges.Open;
import io.afterword.core.internal.store.StepStore;
import io.afterword.core.internal.writeback.WaitingEntry;
import io.afterword.core.operations.StepEntry;
import io.afterword.core.spi.shared.Texts;
import java.util.List;
import java.util.Map;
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
    /** Ended, and its successor carries on its burst. */
    COALESCED,
    DEAD;

    public boolean hasEnded() {
      return this != RETURNED && this != PARKED;
    }
  }

  /** The attempt that has failed since the change came into memory. */
  record Failure(long at, @Nullable Throwable thrown) {}

  final Owner owner;
  final long seq;
  final long event;
  final Captured change;
  final long arrivedAt;
  final boolean stored;
  final Claims claims = new Claims();

  // Kept in the waiting table.
  RetryState retry;
  long burstAt;
  int priority;
  @Nullable Result result;

  // Kept in the step table.
  volatile StepLog steps = StepLog.EMPTY;
  private int storedStepBytes;

  // Told by its mailbox.
  volatile boolean hasSuccessor;
  boolean hasFreshKey;
  private long editsAfter;

  // Found on the way to the handler.
  private @Nullable ChangeValues values;
  boolean isForeign;
  boolean wasPassed;
  @Nullable Ruling ruling;
  CrashGuard.@Nullable Suspicion suspicion;

  // Its place at the gate, worked out once, since a heap compares it many times.
  int standing;
  long turn;
  long queuedAt;
  boolean isExempt;
  int batchLimit = Integer.MAX_VALUE;

  // Set on the way back.
  long calledAt;
  boolean hadWork;
  volatile boolean ranStep;
  boolean mayHaveRun;
  @Nullable Failure failure;
  @Nullable String awaited;
  Fate fate = Fate.RETURNED;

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
    retry =
        new RetryState(
            parked.attempts(),
            parked.deferrals(),
            parked.dueAt(),
            parked.revival(),
            parked.reason());
    burstAt = parked.burstAt();
    priority = parked.priority();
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
    this.retry = new RetryState(0, 0, arrivedAt, Revival.NONE, null);
    this.burstAt = arrivedAt;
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
    return values == null ? RowKey.UNKNOWN : values.key();
  }

  @Override
  public @Nullable Fingerprint seen() {
    Fingerprint kept = result == null ? null : result.seen();
    return kept != null || values == null ? kept : values.seen();
  }

  @Override
  public List<String> lacking() {
    return values == null ? List.of() : values.lacking();
  }

  @Override
  public Revival revival() {
    return retry.revival();
  }

  @Override
  public long editsAfter() {
    return editsAfter;
  }

  @Override
  public boolean hasSuccessor() {
    return hasSuccessor;
  }

  /** For a dry run, whose changes have no place in the outbox. */
  public void countEditsAfter(long outboxId) {
    editsAfter = outboxId;
  }

  /** Gives it what its earlier calls have stored, before it enters a mailbox's memory. */
  public Delivery resuming(Map<Long, StepLog> logs) {
    if (!logs.isEmpty()) {
      steps = logs.getOrDefault(change.outboxId(), StepLog.EMPTY);
      storedStepBytes = steps.weight();
    }
    return this;
  }

  /** The name of the callback for which it is to be parked; null if for none. */
  public @Nullable String awaited() {
    return awaited;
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

  /** Why it was parked. */
  public @Nullable String reason() {
    return retry.reason();
  }

  public int priority() {
    return priority;
  }

  public int weight() {
    return change.weight() + OVERHEAD_BYTES + storedStepBytes;
  }

  /** Roughly what its images take in the database, with the large values that are kept apart. */
  public long storedBytes() {
    return change.weight() + (values != null && values.needsLoading() ? largeValueBytes() : 0);
  }

  /** Notes that a later live change of the row exists; returns whether that is news. */
  public boolean noteSuccessor() {
    boolean news = !hasSuccessor;
    hasSuccessor = true;
    return news;
  }

  /** Takes over the burst of a change that ended without a call. */
  public void follow(Delivery previous) {
    if (previous.fate == Fate.COALESCED) {
      burstAt = previous.burstAt;
    }
  }

  /** A change for the current row that led to no call was never a change, and leaves no run. */
  public boolean leavesRun() {
    return !change.isForCurrentRow() || attempts() > 0 || isRetried() || hasBegun();
  }

  /** The change as the waiting table is to hold it. */
  public WaitingEntry entry(Parked.State state, ImageDecoder images) {
    return new WaitingEntry(parked(state, images), stored, failure(state));
  }

  /** A result too large to store is computed again. */
  private Parked parked(Parked.State state, ImageDecoder images) {
    RowKey key;
    try {
      key = (values == null ? open(images) : values).key();
    } catch (IllegalArgumentException undecodable) {
      key = RowKey.UNKNOWN;
    }
    return new Parked(
        owner.mailboxId(),
        seq,
        state,
        retry.dueAt(),
        priority,
        key.text(),
        event,
        arrivedAt,
        burstAt,
        retry.attempts(),
        retry.deferrals(),
        retry.revival(),
        retry.reason(),
        canParkResult() ? result : null,
        change);
  }

  /** The attempt to record beside a parked change. Only a dead letter's has a stack trace. */
  private AttemptStore.@Nullable Failure failure(Parked.State state) {
    if (failure == null) {
      return null;
    }
    Throwable error = state == Parked.State.DEAD ? failure.thrown() : null;
    String trace = error == null ? null : Texts.stackTrace(error);
    return new AttemptStore.Failure(
        owner.mailboxId(), seq, failure.at(), attempts(), String.valueOf(reason()), trace);
  }

  /** Throws {@link IllegalArgumentException} if the image cannot be decoded. */
  ChangeValues open(ImageDecoder images) {
    values = new ChangeValues(images, change);
    return values;
  }

  /** Once it has been opened. */
  ChangeValues values() {
    return requireNonNull(values);
  }

  StepStore.Address address() {
    return new StepStore.Address(owner.mailboxId(), change.outboxId(), seq, change.capturedAt());
  }

  synchronized void remember(StepEntry entry) {
    if (steps.content(entry.kind(), entry.name()).isEmpty()) {
      steps = steps.with(entry);
    }
  }

  @Override
  public boolean hasBegun() {
    return steps.hasBegun();
  }

  /**
   * Whether an operator's retry is to be judged by what has passed it. Steps do not repeat that.
   */
  boolean isToKeepOrder() {
    return isRetriedInOrder() && (!hasBegun() || retry.dueAt() == 0);
  }

  int attempts() {
    return retry.attempts();
  }

  void useAttempt() {
    retry = retry.withAttempts(attempts() + 1);
  }

  /** The columns that go with a transaction are never written without it. */
  boolean canParkResult() {
    return result != null && !hadWork && resultBytes() <= Definition.MAX_IMAGE_BYTES;
  }

  long resultBytes() {
    return result == null ? 0 : result.weight();
  }

  /** What it takes in memory once its values are loaded. */
  long loadedBytes() {
    return largeValueBytes() + weight();
  }

  /** It leaves the delivery stages. */
  void release() {
    if (values != null) {
      values.unload();
    }
    claims.release();
  }

  /** Lets go of loaded values before the call. They are loaded again at its turn. */
  void unload() {
    values().unload();
    claims.releaseMemory();
  }

  /** Hands the change back to its mailbox. */
  void report(Fate fate) {
    this.fate = fate;
    owner.report(List.of(this));
  }

  private long largeValueBytes() {
    return change.size() * (change.imageBefore() == null ? 1 : 2);
  }
}
