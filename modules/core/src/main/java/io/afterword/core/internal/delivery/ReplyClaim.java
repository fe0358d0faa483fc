package io.afterword.core.internal.delivery;

import io.afterword.core.internal.limit.Budget;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The memory that one call holds for its reply. A call that waits for memory holds none, even if
 * its handler makes several requests, so calls cannot wait for each other in a circle.
 */
final class ReplyClaim {
  private Budget.@Nullable Claim held;
  private long bytes;
  private int waiting;
  private long waitingSince;
  private long waitedNanos;
  private boolean ended;

  /** One change's part of the claim. */
  record Part(long bytes, Runnable release) {}

  void whenGranted(Budget.Account account, long bytes, Executor executor, Runnable task) {
    Budget.Claim earlier;
    synchronized (this) {
      waitingSince = waiting++ == 0 ? System.nanoTime() : waitingSince;
      this.bytes = bytes;
      earlier = held;
      held = null;
    }
    if (earlier != null) {
      earlier.release();
    }
    account.claim(bytes, claim -> run(executor, task, keep(claim) ? () -> {} : claim::release));
  }

  /** How long the call has waited for memory so far. */
  synchronized long waitedNanos(long nanoTime) {
    return waitedNanos + (waiting == 0 ? 0 : nanoTime - waitingSince);
  }

  /** The call has ended. Its memory is free once all of these have released their parts. */
  void passTo(List<Delivery> deliveries) {
    Budget.Claim claim;
    long each;
    synchronized (this) {
      each = bytes / deliveries.size();
      ended = true;
      claim = held;
      held = null;
    }
    if (claim != null) {
      AtomicInteger left = new AtomicInteger(deliveries.size());
      Runnable release =
          () -> {
            if (left.decrementAndGet() == 0) {
              claim.release();
            }
          };
      deliveries.forEach(delivery -> delivery.claims.reply = new Part(each, release));
    }
  }

  private synchronized boolean keep(Budget.Claim claim) {
    if (--waiting > 0) {
      return false;
    }
    waitedNanos += System.nanoTime() - waitingSince;
    held = ended ? null : claim;
    return !ended;
  }

  private static void run(Executor executor, Runnable task, Runnable afterwards) {
    try {
      executor.execute(
          () -> {
            try {
              task.run();
            } finally {
              afterwards.run();
            }
          });
    } catch (RejectedExecutionException handlerClosed) {
      afterwards.run();
    }
  }
}
