package io.afterword.core.internal.engine;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.akka.Placement;
import io.afterword.core.internal.mailbox.Doorbell;
import io.afterword.core.internal.mailbox.Mailroom;
import io.afterword.core.internal.model.Micros;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;

/** Waits until nothing more can be done now: for manual mode, and for tests. */
record Settler(
    List<Station> stations, Heartbeat heartbeat, Placement placement, BooleanSupplier stopped) {
  private static final long PAUSE_NANOS = 2_000_000;

  long settle(boolean openManualGates, Duration timeout) {
    long deadline = System.nanoTime() + Micros.of(timeout) * 1000;
    int drains = openManualGates ? 1 : 0;
    long endedBefore = total(Station::endings);
    stations.forEach(station -> station.changeDrains(drains));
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
      return total(Station::endings) - endedBefore;
    } catch (TimeoutException e) {
      throw new AfterwordException("Work was still going on after " + timeout, e);
    } catch (SQLException | ExecutionException e) {
      throw new AfterwordException("Cannot wait for the engine: " + e.getMessage(), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AfterwordException("Interrupted while waiting for the engine", e);
    } finally {
      stations.forEach(station -> station.changeDrains(-drains));
    }
  }

  /**
   * A pass in which every mailbox looks afresh and no change moves, since one may cause another.
   */
  private boolean isSettled(long deadline) throws InterruptedException, ExecutionException {
    long reportsBefore = total(Station::reports);
    for (Station station : stations) {
      Mailroom mailroom = station.mailroom().orElse(null);
      if (!station.isSteady(placement) || (mailroom != null && !isStalled(mailroom, deadline))) {
        return false;
      }
      // Mailboxes that began to stop meanwhile have answered without looking.
      if (!station.isSteady(placement)
          || !station.mailroom().equals(Optional.ofNullable(mailroom))) {
        return false;
      }
    }
    return total(Station::reports) == reportsBefore;
  }

  private static boolean isStalled(Mailroom mailroom, long deadline)
      throws InterruptedException, ExecutionException {
    List<CompletableFuture<Integer>> replies = new ArrayList<>();
    for (Doorbell doorbell : mailroom.doorbells()) {
      replies.add(new CompletableFuture<>());
      doorbell.ring(new Doorbell.Probe(replies.get(replies.size() - 1)));
    }
    int handedOut = 0;
    try {
      for (CompletableFuture<Integer> reply : replies) {
        handedOut +=
            reply.get(
                Math.min(deadline - System.nanoTime(), TimeUnit.SECONDS.toNanos(2)),
                TimeUnit.NANOSECONDS);
      }
    } catch (TimeoutException stillBusy) {
      return false;
    }
    return handedOut == mailroom.courier().stalled();
  }

  private long total(ToLongFunction<Station> count) {
    return stations.stream().mapToLong(count).sum();
  }
}
