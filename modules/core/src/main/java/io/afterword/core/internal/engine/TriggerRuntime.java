package io.afterword.core.internal.engine;

import io.afterword.core.internal.delivery.Dispatcher;
import io.afterword.core.internal.delivery.Gate;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.MailboxHandle;
import io.afterword.core.internal.mailbox.Placement;
import io.afterword.core.internal.mailbox.RunningTrigger;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.trigger.BoundTrigger;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One trigger on this node: its switches, and its mailboxes while our owner group holds it. */
final class TriggerRuntime implements RunningTrigger, Gate.Switches {
  private static final Logger LOG = LoggerFactory.getLogger(TriggerRuntime.class);

  private final Mailboxes mailboxes;
  private final Dispatcher dispatcher;
  private final Lease lease;

  private final AtomicInteger drains = new AtomicInteger();
  private final MailboxGroup.Tally tally = new MailboxGroup.Tally();
  private volatile BoundTrigger<?> bound;
  private volatile @Nullable String drift;
  private volatile boolean unfit;
  private volatile boolean paused;
  private volatile boolean held;
  private volatile @Nullable MailboxGroup mailboxGroup;
  private volatile @Nullable Control applied;
  private @Nullable CompletableFuture<Boolean> closing;
  private boolean closed;

  /** Makes a mailbox group, each time that the trigger comes to this node or has changed. */
  @FunctionalInterface
  interface Mailboxes {
    MailboxGroup open(BoundTrigger<?> bound, Gate.Switches switches, MailboxGroup.Tally tally);
  }

  TriggerRuntime(BoundTrigger<?> bound, Dispatcher dispatcher, Lease lease, Mailboxes mailboxes) {
    this.bound = bound;
    this.dispatcher = dispatcher;
    this.lease = lease;
    this.mailboxes = mailboxes;
  }

  @Override
  public BoundTrigger<?> bound() {
    return bound;
  }

  @Override
  public Dispatcher dispatcher() {
    return dispatcher;
  }

  @Override
  public boolean isHeld() {
    return held;
  }

  @Override
  public Optional<MailboxGroup> mailboxGroup() {
    return Optional.ofNullable(mailboxGroup);
  }

  @Override
  public MailboxGroup.Tally tally() {
    return tally;
  }

  /** The trigger's row as of the last heartbeat. */
  Optional<Control> control() {
    return Optional.ofNullable(applied);
  }

  Optional<String> drift() {
    return Optional.ofNullable(drift);
  }

  @Override
  public boolean isOpen() {
    return held
        && !paused
        && !unfit
        && lease.isFresh()
        && (isDraining() || !bound.settings().manual());
  }

  @Override
  public boolean isDraining() {
    return drains.get() > 0;
  }

  /** Counts those who wait for the trigger to be drained. */
  void changeDrains(int by) {
    drains.addAndGet(by);
  }

  /** The definition no longer fits the table, so changes wait until it does. */
  void markUnfit(String reason) {
    unfit = true;
    drift = "the schema has drifted, so changes wait: " + reason;
  }

  /** The definition fits, perhaps anew; a fault is what could not be repaired. */
  void markFit(BoundTrigger<?> fitted, @Nullable String fault) {
    bound = fitted;
    drift = fault;
    unfit = false;
  }

  /** Acts on the trigger's row, as read at a heartbeat. */
  synchronized void apply(Control control, boolean ours, Placement placement) {
    Control before = applied == null ? control : applied;
    if (ours != held || applied == null) {
      LOG.info(
          ours ? "Running trigger {}" : "Standing by for trigger {}, which another instance runs",
          name());
    }
    applied = control;
    held = ours;
    MailboxGroup current = mailboxGroup;
    if (current != null
        && closing == null
        && (!ours
            || before.generation() != control.generation()
            || !current.definition().equals(bound.definition()))) {
      closing = current.close();
    }
    if (closing != null && closing.isDone()) {
      closing = null;
      current = null;
    }
    // Mailboxes that are being replaced must not start calls for what an operator has removed.
    paused = control.paused() || closing != null;
    if (current == null && ours && !closed) {
      current = mailboxes.open(bound, this, tally);
    }
    mailboxGroup = current;
    if (current != null && closing == null) {
      placement.ensure(current);
      if (before.revision() != control.revision()) {
        current.handles().forEach(handle -> handle.send(new MailboxHandle.Look()));
      }
    }
  }

  /** Whether the mailboxes here are the ones that should be, and all running. */
  synchronized boolean isSteady(Placement placement) {
    MailboxGroup current = mailboxGroup;
    return !held || (current != null && closing == null && placement.isComplete(current));
  }

  /** Lets the calls in progress finish, and starts no mailbox again. */
  synchronized CompletableFuture<Boolean> close() {
    closed = true;
    MailboxGroup current = mailboxGroup;
    closing = current == null ? CompletableFuture.completedFuture(true) : current.close();
    return closing;
  }
}
