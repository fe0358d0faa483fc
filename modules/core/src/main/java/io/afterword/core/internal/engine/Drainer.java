package io.afterword.core.internal.engine;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.MailboxGroup.Tally;
import io.afterword.core.internal.mailbox.MailboxHandle;
import io.afterword.core.internal.mailbox.Placement;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Waits until nothing more can be done now: for manual mode, and for tests. */
record Drainer(
    List<TriggerRuntime> runtimes,
    Heartbeat heartbeat,
    Placement placement,
    BooleanSupplier stopped) {
  private static final long PAUSE_NANOS = 2_000_000;

  long settle(boolean openManualGates, Duration timeout) {
    long deadline = System.nanoTime() + Micros.of(timeout) * 1000;
    int drains = openManualGates ? 1 : 0;
    long endedBefore = total(Tally::endings);
    runtimes.forEach(runtime -> runtime.changeDrains(drains));
    try {
      heartbeat.beat();
      while (!isSettled(deadline)) {
        if (stopped.getAsBoolean()) {
          throw new AfterwordException("The engine has stopped");
        } else if (System.nanoTime() - deadline > 0) {
          throw new TimeoutException();
        }
        LockSupport.parkNanos(PAUSE_NANOS);
      }
      return total(Tally::endings) - endedBefore;
    } catch (TimeoutException e) {
      throw new AfterwordException("Work was still going on after " + timeout, e);
    } catch (SQLException | ExecutionException e) {
      throw new AfterwordException("Cannot wait for the engine: " + e.getMessage(), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AfterwordException("Interrupted while waiting for the engine", e);
    } finally {
      runtimes.forEach(runtime -> runtime.changeDrains(-drains));
    }
  }

  /** A pass in which every mailbox looks afresh and no change moves, as one may cause another. */
  private boolean isSettled(long deadline) throws InterruptedException, ExecutionException {
    long reportsBefore = total(Tally::reports);
    for (TriggerRuntime runtime : runtimes) {
      MailboxGroup mailboxGroup = runtime.mailboxGroup().orElse(null);
      if (!runtime.isSteady(placement)
          || (mailboxGroup != null && !isStalled(mailboxGroup, deadline))) {
        return false;
      }
      // Mailboxes that began to stop meanwhile have answered without looking.
      if (!runtime.isSteady(placement)
          || !runtime.mailboxGroup().equals(Optional.ofNullable(mailboxGroup))) {
        return false;
      }
    }
    return total(Tally::reports) == reportsBefore;
  }

  private static boolean isStalled(MailboxGroup mailboxGroup, long deadline)
      throws InterruptedException, ExecutionException {
    List<CompletableFuture<Integer>> replies = new ArrayList<>();
    for (MailboxHandle handle : mailboxGroup.handles()) {
      replies.add(new CompletableFuture<>());
      handle.send(new MailboxHandle.Probe(replies.get(replies.size() - 1)));
    }
    int handedOut = 0;
    try {
      for (CompletableFuture<Integer> reply : replies) {
        long patience = Math.min(deadline - System.nanoTime(), TimeUnit.SECONDS.toNanos(2));
        handedOut += reply.get(patience, TimeUnit.NANOSECONDS);
      }
    } catch (TimeoutException stillBusy) {
      return false;
    }
    return handedOut == mailboxGroup.pipeline().stalled();
  }

  private long total(Function<Tally, LongAdder> count) {
    return runtimes.stream().mapToLong(runtime -> count.apply(runtime.tally()).sum()).sum();
  }
}
