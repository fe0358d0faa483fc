package io.afterword.core.internal.delivery;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.delivery.RowGuard.Standing;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Declaration;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.OpenChanges;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.HashMap;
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
  private final Precheck precheck;
  private final Batcher batcher;

  Inspector(Courier<?> courier, Definition definition, Facilities facilities, Precheck precheck) {
    this.courier = courier;
    this.definition = definition;
    this.facilities = facilities;
    this.precheck = precheck;
    this.batcher = new Batcher(facilities.jdbc(), this::inspect);
  }

  /** Under strict order nothing has passed a dead letter, so its retry is in order. */
  static boolean isOutOfOrder(Definition definition, Delivery delivery) {
    return delivery.change.origin() != Origin.LIVE
        || (delivery.revived && !definition.declaration().has(Declaration.Option.STRICT));
  }

  boolean concerns(Delivery delivery) {
    return delivery.change.follows() != 0 || isRecheck(delivery) || isCompared(delivery);
  }

  /** A change whose values are read at its turn has nothing to compare. */
  private boolean isCompared(Delivery delivery) {
    return isOutOfOrder(definition, delivery) && !delivery.incomplete;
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
                compare(session, batch, exceptions);
              });
    } catch (SQLException | RuntimeException e) {
      batch.forEach(
          delivery -> courier.blocked(delivery, "its row cannot be read: " + Texts.describe(e)));
      return;
    }
    courier.pass(
        exceptions.isEmpty()
            ? batch
            : batch.stream().filter(delivery -> !exceptions.containsKey(delivery)).toList());
    exceptions.values().forEach(Runnable::run);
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
    Map<Long, List<Delivery>> byLane =
        batch.stream()
            .filter(Inspector::isRecheck)
            .collect(groupingBy(delivery -> delivery.owner.lane()));
    for (Map.Entry<Long, List<Delivery>> lane : byLane.entrySet()) {
      Set<String> keys =
          lane.getValue().stream().map(recheck -> recheck.key.text()).collect(toSet());
      Map<String, Long> latest =
          facilities.stores().runs().latestOutboxIds(session, lane.getKey(), keys);
      for (Delivery recheck : lane.getValue()) {
        long last = latest.getOrDefault(recheck.key.text(), 0L);
        if (recheck.hasSuccessor || (last != 0 && last != recheck.change.position())) {
          exceptions.put(recheck, () -> courier.finish(recheck, RunStatus.COALESCED, null));
        }
      }
    }
  }

  private static boolean isRecheck(Delivery delivery) {
    return delivery.change.remark() == Captured.Remark.RECHECK && !delivery.revived;
  }

  private void compare(Session session, List<Delivery> batch, Map<Delivery, Runnable> exceptions)
      throws SQLException {
    List<Delivery> compared =
        batch.stream()
            .filter(delivery -> isCompared(delivery) && !exceptions.containsKey(delivery))
            .toList();
    precheck
        .exceptions(session, compared)
        .forEach(
            (delivery, standing) -> {
              if (standing == Standing.MOVED) {
                exceptions.put(delivery, () -> add(delivery));
              } else {
                delivery.needsRecheck = standing == Standing.STALE;
                exceptions.put(
                    delivery, () -> courier.finish(delivery, RunStatus.SUPERSEDED, null));
              }
            });
  }
}
