package io.afterword.core.internal.mailbox;

import io.afterword.core.internal.model.Micros;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** How the rest of the node reaches one running mailbox, and what that mailbox is waiting for. */
public final class Doorbell {
  /** Why a mailbox is rung. */
  public sealed interface Ring {}

  /** The outbox has changes for it. */
  public record Wake() implements Ring {}

  /** The waiting table may have changes that are due. */
  public record Look() implements Ring {}

  /** Asks how many changes are handed out, once the mailbox has fetched all that it can. */
  public record Probe(CompletableFuture<Integer> reply) implements Ring {}

  /** Asks it to finish its calls and stop. */
  public record Retire() implements Ring {}

  private final long lane;
  private final Consumer<Ring> mailbox;
  final AtomicBoolean hungry = new AtomicBoolean();
  final AtomicLong nextDue = new AtomicLong(Micros.NEVER);
  volatile int held;

  public Doorbell(long lane, Consumer<Ring> mailbox) {
    this.lane = lane;
    this.mailbox = mailbox;
  }

  public long lane() {
    return lane;
  }

  /** Whether the mailbox believes its share of the outbox to be empty. */
  public boolean isHungry() {
    return hungry.get();
  }

  /** How many changes the mailbox has in memory. */
  public int held() {
    return held;
  }

  public boolean wakeIfHungry() {
    boolean woken = hungry.compareAndSet(true, false);
    if (woken) {
      ring(new Wake());
    }
    return woken;
  }

  public void lookIfDue(long now) {
    long due = nextDue.get();
    if (due <= now && nextDue.compareAndSet(due, Micros.NEVER)) {
      ring(new Look());
    }
  }

  public void ring(Ring ring) {
    mailbox.accept(ring);
  }
}
