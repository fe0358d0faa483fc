package io.afterword.core.internal.mailbox;

import io.afterword.core.internal.change.MailboxState;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.delivery.Pipeline;
import io.afterword.core.internal.delivery.Timing;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Commits;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.operations.Holdup.Kind;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;

/** What the mailboxes of one trigger share on one node, and the list of those that run here. */
public final class MailboxGroup {
  private static final int MIN_WINDOW = 2048;

  private final Definition definition;
  private final Stores stores;
  private final Timing timing;
  private final Executor jdbc;
  private final Holdups holdups;
  private final Pipeline<?> pipeline;
  private final Identity identity;
  private final Capacity capacity;
  private final MailboxIo io;
  private final Map<Long, MailboxHandle> handles = new ConcurrentHashMap<>();
  private final Tally tally;
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private boolean closing;

  /** This node, and the owner group in whose name it runs mailboxes. */
  public record Identity(String node, String ownerGroup) {}

  /** Counts the changes that came back to a mailbox for any reason, and those that had ended. */
  public record Tally(LongAdder reports, LongAdder endings, LongAdder endedBytes) {
    public Tally() {
      this(new LongAdder(), new LongAdder(), new LongAdder());
    }
  }

  /** The byte budget is each mailbox's. */
  public MailboxGroup(
      BoundTrigger<?> bound,
      Stores stores,
      ChangeSource source,
      Timing timing,
      Executor jdbc,
      Holdups holdups,
      Pipeline<?> pipeline,
      Identity identity,
      long bytes,
      Tally tally) {
    this.tally = tally;
    this.definition = bound.definition();
    this.stores = stores;
    this.timing = timing;
    this.jdbc = jdbc;
    this.holdups = holdups;
    this.pipeline = pipeline;
    this.identity = identity;

    long inFlight = 2L * bound.settings().concurrency() * bound.batchSize();
    this.capacity = new Capacity((int) Math.min(1_000_000, Math.max(inFlight, MIN_WINDOW)), bytes);
    this.io = new MailboxIo(definition, stores, source, timing, pipeline.images());
  }

  /** Runs the mailboxes' statements. */
  public Executor jdbc() {
    return jdbc;
  }

  public Database database() {
    return stores.database();
  }

  Timing timing() {
    return timing;
  }

  public MailboxIo io() {
    return io;
  }

  public Pipeline<?> pipeline() {
    return pipeline;
  }

  public Definition definition() {
    return definition;
  }

  public Collection<MailboxHandle> handles() {
    return handles.values();
  }

  /**
   * Becomes a mailbox's owner and returns its new epoch, unless another owner group has the
   * trigger.
   */
  public long activate(long mailboxId) throws SQLException {

    long began = System.nanoTime();
    long raised =
        stores
            .database()
            .transaction(
                session -> {
                  long epoch = stores.mailboxes().activate(session, mailboxId, identity.node());
                  if (!stores
                      .triggers()
                      .isRunBy(session, definition.mailboxIds().trigger(), identity.ownerGroup())) {
                    throw new MailboxIo.Fenced();
                  }
                  return epoch;
                });
    stores.database().committed(Commits.epoch(mailboxId, raised, began));
    return raised;
  }

  /** What an earlier activation left unfinished. */
  public MailboxIo.Recovered recover(Owner owner, MailboxState state) throws SQLException {
    pipeline.crashGuard().mailboxStarts(owner, identity.node(), state.nextSeq());
    return io.recover(owner, state);
  }

  /** Registers a mailbox that is starting; false if it should not. */
  public synchronized boolean enter(MailboxHandle handle) {
    return !closing && handles.putIfAbsent(handle.mailboxId(), handle) == null;
  }

  public synchronized void leave(MailboxHandle handle) {
    handles.remove(handle.mailboxId(), handle);
    if (closing && handles.isEmpty() && closed.complete(true)) {
      pipeline.close();
    }
  }

  /** Lets the calls in progress finish. The future completes when every mailbox has stopped. */
  public synchronized CompletableFuture<Boolean> close() {
    closing = true;
    handles.values().forEach(handle -> handle.send(new MailboxHandle.Retire()));
    if (handles.isEmpty() && closed.complete(true)) {
      pipeline.close();
    }
    return closed;
  }

  /** Reports what keeps a mailbox from its work, until {@link #working}. */
  public void failing(long mailboxId, Throwable error) {
    holdups.failed(mailboxId, pipeline.topic(Kind.ENGINE), "a mailbox failed", error);
  }

  public void working(long mailboxId) {
    holdups.withdraw(mailboxId);
  }

  Capacity capacity() {
    return capacity;
  }

  void count(int reported, int ended, long endedBytes) {
    tally.endedBytes().add(endedBytes);
    tally.endings().add(ended);
    tally.reports().add(reported);
  }
}
