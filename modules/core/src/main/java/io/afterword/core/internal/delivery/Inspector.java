package io.afterword.core.internal.delivery;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.delivery.RowGuard.Standing;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Column;
import io.afterword.core.internal.model.Declaration;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Fingerprint;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.OpenChanges;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Checks, before its call, a change whose place in its line does not vouch for it: one whose row
 * came from another line, a recheck, and one that arrives out of order.
 */
final class Inspector {
  private final Courier<?> courier;
  private final Definition definition;
  private final Facilities facilities;
  private final RowGuard guard;
  private final Images images;
  private final Batcher batcher;

  Inspector(
      Courier<?> courier,
      Definition definition,
      Facilities facilities,
      RowGuard guard,
      Images images) {
    this.courier = courier;
    this.definition = definition;
    this.facilities = facilities;
    this.guard = guard;
    this.images = images;
    this.batcher = new Batcher(facilities.jdbc(), this::inspect);
  }

  /** Under strict order nothing has passed a dead letter, so its retry is in order. */
  static boolean isOutOfOrder(Definition definition, Delivery delivery) {
    return delivery.change.origin() != Origin.LIVE
        || (delivery.revived && !definition.declaration().has(Declaration.Option.STRICT));
  }

  private boolean isOutOfOrder(Delivery delivery) {
    return isOutOfOrder(definition, delivery);
  }

  /** A change whose values are read at its turn has nothing to compare. */
  boolean concerns(Delivery delivery, boolean incomplete) {
    return delivery.change.follows() != 0
        || isRecheck(delivery)
        || (isOutOfOrder(delivery) && !incomplete);
  }

  void add(Delivery delivery) {
    batcher.add(delivery);
  }

  private void inspect(List<Delivery> batch) {
    Map<Delivery, Runnable> exceptions = new HashMap<>();
    try {
      facilities
          .database()
          .run(
              session -> {
                findEarlierChanges(session, batch, exceptions);
                dropNeedlessRechecks(session, batch, exceptions);
                compare(session, batch, false, exceptions);
                compare(session, batch, true, exceptions);
              });
    } catch (SQLException | RuntimeException e) {
      batch.forEach(
          delivery -> courier.blocked(delivery, "its row cannot be read: " + Texts.describe(e)));
      return;
    }
    batch.forEach(
        delivery -> exceptions.getOrDefault(delivery, () -> courier.inspected(delivery)).run());
  }

  private void findEarlierChanges(
      Session session, List<Delivery> batch, Map<Delivery, Runnable> exceptions)
      throws SQLException {
    Stores stores = facilities.stores();
    Map<Long, List<Delivery>> byLane =
        batch.stream()
            .filter(delivery -> delivery.change.follows() != 0)
            .collect(groupingBy(delivery -> definition.lanes().of(delivery.change.follows())));
    for (Map.Entry<Long, List<Delivery>> entry : byLane.entrySet()) {
      long lane = entry.getKey();
      Set<Long> lines =
          entry.getValue().stream().map(delivery -> delivery.change.follows()).collect(toSet());
      Map<Long, Long> oldest = stores.outbox().oldest(session, lane, lines);
      new OpenChanges(stores)
          .in(session, lane, change -> lines.contains(change.line()))
          .forEach(open -> oldest.merge(open.change().line(), open.change().outboxId(), Math::min));
      stores
          .waiting()
          .oldest(session, lane, lines)
          .forEach((line, id) -> oldest.merge(line, id, Math::min));
      for (Delivery delivery : entry.getValue()) {
        if (oldest.getOrDefault(delivery.change.follows(), Long.MAX_VALUE)
            < delivery.change.outboxId()) {
          exceptions.put(
              delivery,
              () -> courier.blocked(delivery, "an earlier change under the row's old key"));
        }
      }
    }
  }

  /** Most rechecks find that the superseded change did have a successor. */
  private void dropNeedlessRechecks(
      Session session, List<Delivery> batch, Map<Delivery, Runnable> exceptions)
      throws SQLException {
    for (Delivery delivery : batch) {
      if (isRecheck(delivery) && (delivery.hasSuccessor || hasRunSince(session, delivery))) {
        exceptions.put(delivery, () -> courier.finish(delivery, RunStatus.COALESCED, null));
      }
    }
  }

  private boolean hasRunSince(Session session, Delivery recheck) throws SQLException {
    long latest =
        facilities
            .stores()
            .runs()
            .latestOutboxId(session, recheck.owner.lane(), recheck.key.text());
    return latest != 0 && latest != recheck.change.position();
  }

  private static boolean isRecheck(Delivery delivery) {
    return delivery.change.remark() == Captured.Remark.RECHECK && !delivery.revived;
  }

  /** A backfill stands for the row as it is, so all of its inputs must match, watched or not. */
  private void compare(
      Session session, List<Delivery> batch, boolean backfills, Map<Delivery, Runnable> exceptions)
      throws SQLException {
    List<Column> columns =
        backfills
            ? definition.captured().stream()
                .filter(
                    column ->
                        !definition.table().key().contains(column)
                            && !definition.writes().contains(column)
                            && !column.is(Column.Trait.AUTO_UPDATED))
                .toList()
            : definition.watch();
    Map<Delivery, Fingerprint> expected = new LinkedHashMap<>();
    for (Delivery delivery : batch) {
      if (isOutOfOrder(delivery)
          && (delivery.change.origin() == Origin.BACKFILL) == backfills
          && !exceptions.containsKey(delivery)
          && !images.open(delivery)) {
        try {
          boolean nothingToCompare =
              columns.isEmpty() || delivery.change.operation() == Operation.DELETE;
          expected.put(
              delivery,
              nothingToCompare
                  ? new Fingerprint(List.of())
                  : Fingerprint.of(images.row(delivery), columns));
        } catch (RuntimeException e) {
          exceptions.put(delivery, () -> courier.undecodable(delivery, e));
        }
      }
    }
    List<Delivery> checked = List.copyOf(expected.keySet());
    List<Standing> standings =
        checked.isEmpty()
            ? List.of()
            : guard.check(session, checked, columns, expected::get, false);
    for (int i = 0; i < checked.size(); i++) {
      Delivery delivery = checked.get(i);
      Standing standing = standings.get(i);
      if (standing == Standing.MOVED) {
        exceptions.put(delivery, () -> add(delivery));
      } else if (standing != Standing.CURRENT) {
        delivery.needsRecheck = standing == Standing.STALE;
        exceptions.put(delivery, () -> courier.finish(delivery, RunStatus.SUPERSEDED, null));
      }
    }
  }
}
