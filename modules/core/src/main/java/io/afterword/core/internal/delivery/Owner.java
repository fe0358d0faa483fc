package io.afterword.core.internal.delivery;

import io.afterword.core.internal.store.MailboxOwner;
import io.afterword.core.internal.writeback.Ending;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One activation of a mailbox, or a dry run, as the changes that it handed out see it. */
public final class Owner implements MailboxOwner {
  /** Where the endings of its changes go. */
  sealed interface Sink {}

  /** They are committed, for as long as the mailbox has this epoch. */
  private record Mailbox(long id, long epoch, Runnable onFenced) implements Sink {}

  /** They are handed over, and nothing is written. */
  record DryRun(BiConsumer<Delivery, Ending> endings) implements Sink {}

  final Sink sink;
  private final Consumer<List<Delivery>> inbox;

  private volatile boolean retiring;
  private volatile boolean gone;
  private volatile boolean crowded;

  /** Null unless it has started after a crash. */
  volatile @Nullable CrashHistory crash;

  public Owner(long mailboxId, long epoch, Consumer<List<Delivery>> inbox, Runnable onFenced) {
    this(new Mailbox(mailboxId, epoch, onFenced), inbox);
  }

  private Owner(Sink sink, Consumer<List<Delivery>> inbox) {
    this.sink = sink;
    this.inbox = inbox;
  }

  /** The inbox gets the changes that come back without an ending. */
  public static Owner dryRun(BiConsumer<Delivery, Ending> endings, Consumer<List<Delivery>> inbox) {
    return new Owner(new DryRun(endings), inbox);
  }

  /** Whether it has a mailbox that still waits for its changes, so that their troubles matter. */
  boolean isActiveMailbox() {
    return !gone && sink instanceof Mailbox;
  }

  @Override
  public long mailboxId() {
    return ((Mailbox) sink).id();
  }

  public long epoch() {
    return ((Mailbox) sink).epoch();
  }

  @Override
  public boolean holds(Map<Long, Long> epochs) {
    Mailbox mailbox = (Mailbox) sink;
    if (epochs.getOrDefault(mailbox.id(), -1L) != mailbox.epoch()) {
      abandon();
      mailbox.onFenced().run();
    }
    return !gone;
  }

  /** Notes whether changes wait in the database for room in the mailbox's memory. */
  public void setCrowded(boolean crowded) {
    this.crowded = crowded;
  }

  boolean isCrowded() {
    return crowded;
  }

  /** No more calls start; those in progress finish. */
  public void retire() {
    retiring = true;
  }

  /** Calls in progress are given up too. */
  public void abandon() {
    retiring = true;
    gone = true;
  }

  public boolean isRetiring() {
    return retiring;
  }

  boolean isGone() {
    return gone;
  }

  void report(List<Delivery> deliveries) {
    deliveries.forEach(Delivery::release);
    if (!gone) {
      inbox.accept(deliveries);
    }
  }
}
