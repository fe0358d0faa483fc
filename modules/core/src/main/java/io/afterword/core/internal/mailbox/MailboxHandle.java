package io.afterword.core.internal.mailbox;

import io.afterword.core.internal.util.Micros;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** How the rest of the node reaches one running mailbox, and what that mailbox is waiting for. */
public final class MailboxHandle {
  /** What a mailbox is told. */
  public sealed interface Signal {}

  /** The outbox has changes for it. */
  public record Wake() implements Signal {}

  /** The waiting table may have changes that are due. */
  public record Look() implements Signal {}

  /** Asks how many changes are handed out, once the mailbox has fetched all that it can. */
  public record Probe(CompletableFuture<Integer> reply) implements Signal {}

  /** Asks it to finish its calls and stop. */
  public record Retire() implements Signal {}

  private final long mailboxId;
  private final Consumer<Signal> mailbox;
  final AtomicBoolean caughtUp = new AtomicBoolean();
  final AtomicLong nextDue = new AtomicLong(Micros.NEVER);
  volatile int held;

  public MailboxHandle(long mailboxId, Consumer<Signal> mailbox) {
    this.mailboxId = mailboxId;
    this.mailbox = mailbox;
  }

  public long mailboxId() {
    return mailboxId;
  }

  /** Whether the mailbox believes its share of the outbox to be empty. */
  public boolean isCaughtUp() {
    return caughtUp.get();
  }

  /** How many changes the mailbox has in memory. */
  public int held() {
    return held;
  }

  public boolean wakeIfCaughtUp() {
    boolean woken = caughtUp.compareAndSet(true, false);
    if (woken) {
      send(new Wake());
    }
    return woken;
  }

  public void lookIfDue(long now) {
    long due = nextDue.get();
    if (due <= now && nextDue.compareAndSet(due, Micros.NEVER)) {
      send(new Look());
    }
  }

  public void send(Signal signal) {
    mailbox.accept(signal);
  }
}
