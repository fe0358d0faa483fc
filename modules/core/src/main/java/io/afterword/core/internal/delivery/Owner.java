package io.afterword.core.internal.delivery;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One activation of a mailbox, as the changes that it handed out see it. */
public final class Owner {
  private static final long DRY_RUN = 0;

  private final long mailboxId;
  private final long epoch;
  private final Consumer<List<Delivery>> inbox;
  private final Runnable onFenced;
  private volatile boolean retiring;
  private volatile boolean gone;
  private volatile boolean crowded;

  /** Null unless it has started after a crash. */
  volatile @Nullable CrashHistory crash;

  public Owner(long mailboxId, long epoch, Consumer<List<Delivery>> inbox, Runnable onFenced) {
    this.mailboxId = mailboxId;
    this.epoch = epoch;
    this.inbox = inbox;
    this.onFenced = onFenced;
  }

  /** An owner for a dry run: its changes come back with their outcomes, and nothing is written. */
  public static Owner dryRun(Consumer<List<Delivery>> inbox) {
    return new Owner(DRY_RUN, 0, inbox, () -> {});
  }

  boolean isDryRun() {
    return mailboxId == DRY_RUN;
  }

  public long mailboxId() {
    return mailboxId;
  }

  /** Whether this is still the owner, given the epochs that a transaction has locked. */
  public boolean holds(Map<Long, Long> epochs) {
    if (epochs.getOrDefault(mailboxId, -1L) != epoch) {
      abandon();
      onFenced.run();
    }
    return !gone;
  }

  /** Notes whether changes wait in the database for room in the mailbox's memory. */
  public void setCrowded(boolean crowded) {
    this.crowded = crowded;
  }

  public boolean isCrowded() {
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
