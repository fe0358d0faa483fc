package io.afterword.core.internal.delivery;

import io.afterword.Row;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.delivery.RowGuard.Standing;
import io.afterword.core.internal.model.Captured.Remark;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.sql.Session;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;

/**
 * Reads the rows of changes that were captured by key alone, as many at a time as memory allows.
 */
final class Loader {
  /** A loaded value is copied a few times on its way through a handler and back. */
  private static final long BUDGET_BYTES = Runtime.getRuntime().maxMemory() / 32;

  private final Courier<?> courier;
  private final Definition definition;
  private final Facilities facilities;
  private final RowGuard guard;
  private final Queue<Delivery> queue = new ArrayDeque<>();
  private long usedBytes;

  Loader(Courier<?> courier, Definition definition, Facilities facilities, RowGuard guard) {
    this.courier = courier;
    this.definition = definition;
    this.facilities = facilities;
    this.guard = guard;
  }

  synchronized void add(Delivery delivery) {
    queue.add(delivery);
    admit();
  }

  private void admit() {
    for (Delivery next = queue.peek(); next != null; next = queue.peek()) {
      long bytes = next.change.size() + next.weight();
      if (usedBytes > 0 && usedBytes + bytes > BUDGET_BYTES) {
        return;
      }
      Delivery delivery = queue.remove();
      usedBytes += bytes;
      delivery.onRelease(() -> free(bytes));
      facilities.jdbc().execute(() -> load(delivery));
    }
  }

  private synchronized void free(long bytes) {
    usedBytes -= bytes;
    admit();
  }

  private void load(Delivery delivery) {
    Runnable next;
    try {
      next =
          delivery.owner.isRetiring()
              ? () -> delivery.report(Delivery.Fate.RETURNED)
              : facilities.database().transaction(session -> read(session, delivery));
    } catch (SQLException e) {
      next = () -> courier.blocked(delivery, "its row cannot be read: " + Texts.describe(e));
    } catch (RuntimeException e) {
      next = () -> courier.undecodable(delivery, e);
    }
    next.run();
  }

  private Runnable read(Session session, Delivery delivery) throws SQLException {
    boolean recheck = delivery.change.remark() == Remark.RECHECK;

    Optional<Row> row;
    Standing standing;
    do {
      row = guard.rows().read(session, delivery.target().key(), recheck ? definition.when() : null);
      standing = guard.follow(session, delivery);
    } while (standing == Standing.MOVED);
    if (row.isEmpty() || standing == Standing.GONE) {
      return () ->
          courier.finish(delivery, RunStatus.SUPERSEDED, "The row is gone, or no longer matches");
    }
    delivery.loaded = row.get();
    return () -> courier.ready(delivery);
  }
}
