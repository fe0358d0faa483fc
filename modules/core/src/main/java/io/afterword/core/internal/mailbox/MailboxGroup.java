package io.afterword.core.internal.mailbox;

import io.afterword.core.internal.change.MailboxState;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.delivery.Pipeline;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Commits;
import io.afterword.core.internal.store.Stores;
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

  /** What a change holds for each input column from its call until its commit, beside its image. */
  private static final int FINGERPRINT_BYTES = 100;

  private final Pipeline<?> pipeline;
  private final Identity identity;
  final Capacity capacity;
  private final MailboxIo io;
  private final Map<Long, MailboxHandle> handles = new ConcurrentHashMap<>();
  final Tally tally;
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private boolean closing;

  /** This node, and the owner group in whose name it runs mailboxes. */
  public record Identity(String node, String ownerGroup) {}

  /** Counts the changes that came back to a mailbox for any reason, and those that had ended. */
  public record Tally(LongAdder reports, LongAdder endings, LongAdder endedBytes) {
    public Tally() {
      this(new LongAdder(), new LongAdder(), new LongAdder());
    }

    void add(int reported, int ended, long bytes) {
      endedBytes.add(bytes);
      endings.add(ended);
      reports.add(reported);
    }
  }

  /** The byte budget is each mailbox's. */
  public MailboxGroup(
      Pipeline<?> pipeline, ChangeSource source, Identity identity, long bytes, Tally tally) {
    this.pipeline = pipeline;
    this.identity = identity;
    this.tally = tally;
    long count = Math.max(2 * pipeline.maxRunning(), MIN_WINDOW);
    long fingerprints = bytes / (FINGERPRINT_BYTES * (1L + pipeline.definition().inputs().size()));
    this.capacity =
        new Capacity((int) Math.max(1, Math.min(fingerprints, Math.min(1_000_000, count))), bytes);
    this.io = new MailboxIo(pipeline, source);
  }

  /** Runs the mailboxes' statements. */
  public Executor jdbc() {
    return pipeline.jdbc();
  }

  public Database database() {
    return pipeline.stores().database();
  }

  public MailboxIo io() {
    return io;
  }

  public Pipeline<?> pipeline() {
    return pipeline;
  }

  public Definition definition() {
    return pipeline.definition();
  }

  public Collection<MailboxHandle> handles() {
    return handles.values();
  }

  /**
   * Becomes a mailbox's owner and returns its new epoch, unless another owner group has the
   * trigger.
   */
  public long activate(long mailboxId) throws SQLException {
    Stores stores = pipeline.stores();
    int trigger = definition().mailboxIds().trigger();
    Database.Work<Long> raise =
        session -> {
          long epoch = stores.mailboxes().activate(session, mailboxId, identity.node());
          if (!stores.triggers().isRunBy(session, trigger, identity.ownerGroup())) {
            throw new MailboxIo.Fenced();
          }
          return epoch;
        };
    long began = System.nanoTime();
    long raised = database().transaction(raise);
    database().committed(Commits.epoch(mailboxId, raised, began));
    return raised;
  }

  /** What an earlier activation left unfinished. */
  public MailboxIo.Recovered recover(Owner owner, MailboxState state) throws SQLException {
    pipeline.crashGuard().mailboxStarts(owner, identity.node(), state.nextSeq());
    pipeline.callbacks().mailboxStarts();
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
    pipeline.holdups().failed(mailboxId, pipeline.topic(Kind.ENGINE), "a mailbox failed", error);
  }

  public void working(long mailboxId) {
    pipeline.holdups().withdraw(mailboxId);
  }
}
