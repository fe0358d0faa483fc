package io.afterword.core.internal.delivery;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.guard.ResultGuard;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.RowKey;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.sql.TableRows;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;

/**
 * Reads the values of changes whose image holds the key alone, as many at a time as memory allows.
 */
final class Loader {
  /** A loaded value is copied a few times on its way through a handler and back. */
  private static final long BUDGET_BYTES = Runtime.getRuntime().maxMemory() / 32;

  private final Courier<?> courier;
  private final Definition definition;
  private final Facilities facilities;
  private final ResultGuard guard;
  private final TableRows rows;
  private final Queue<Delivery> queue = new ArrayDeque<>();
  private long usedBytes;

  Loader(Courier<?> courier, Definition definition, Facilities facilities, ResultGuard guard) {
    this.rows = facilities.stores().dialect().rows(definition);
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
      long bytes = next.change.size() * (next.change.imageBefore() == null ? 1 : 2) + next.weight();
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
    Captured change = delivery.change;
    if (courier.images().load(session, facilities.stores().values(), delivery)
        || change.operation() == Operation.DELETE
        || readCurrentRow(session, delivery)) {
      awaitMissingColumns(session, delivery);
      return () -> courier.loaded(delivery);
    }
    return () ->
        courier.finish(delivery, RunStatus.SUPERSEDED, "The row is gone, or no longer matches");
  }

  /** Throws while the table still lacks a column that the hook could not find. */
  private void awaitMissingColumns(Session session, Delivery delivery) throws SQLException {
    Row row = delivery.loaded;
    if (row != null && definition.captured().stream().anyMatch(column -> !row.has(column.name()))) {
      rows.fingerprints(session, List.of(delivery.key), definition.captured(), false);
    }
  }

  /** For a change that stands for the row as it is, or that release 0.1 captured by its key. */
  private boolean readCurrentRow(Session session, Delivery delivery) throws SQLException {
    Captured change = delivery.change;
    RowKey key = delivery.key;
    while (true) {
      Optional<Row> row =
          rows.read(session, key, change.isForCurrentRow() ? definition.when() : null);
      Ruling place = guard.locate(session, delivery);
      if (place.standing() == Ruling.Standing.GONE) {
        return false;
      } else if (place.key().equals(key)) {
        delivery.ruling = place;
        delivery.loaded = row.orElse(null);
        delivery.hasLaterValues = !change.isForCurrentRow() && !change.isScanned();
        return row.isPresent();
      }
      key = place.key();
    }
  }
}
