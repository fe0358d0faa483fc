package io.afterword.core.internal.delivery;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.core.internal.delivery.Delivery.Target;
import io.afterword.core.internal.model.Column;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Fingerprint;
import io.afterword.core.internal.model.Json;
import io.afterword.core.internal.model.RowKey;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.sql.TableRows;
import io.afterword.core.internal.store.OutboxStore;
import io.afterword.core.internal.store.OutboxStore.Departure;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells whether a change's row is still the same row, with the same values. */
final class RowGuard {
  enum Standing {
    CURRENT,
    /** The row is there, with other values. */
    STALE,
    /** The row was deleted, even if another now has its key. */
    GONE,
    /** The row has the same inputs, and a newer result. */
    OVERTAKEN,
    LOCKED,
    /** The row has a new key, at which the delivery now aims; ask again. */
    MOVED
  }

  private final Definition definition;
  private final OutboxStore outbox;
  private final TableRows rows;

  RowGuard(Definition definition, Stores stores) {
    this.definition = definition;
    this.outbox = stores.outbox();
    this.rows = stores.dialect().rows(definition);
  }

  TableRows rows() {
    return rows;
  }

  /**
   * The standing of each change that is not current. With {@code lock}, current rows stay so until
   * commit.
   *
   * @param expected null where any values will do
   */
  Map<Delivery, Standing> check(
      Session session,
      List<Delivery> deliveries,
      List<Column> columns,
      Function<Delivery, @Nullable Fingerprint> expected,
      boolean lock)
      throws SQLException {
    Map<Delivery, Standing> exceptions = new HashMap<>();
    if (deliveries.isEmpty()) {
      return exceptions;
    }
    List<RowKey> keys = deliveries.stream().map(delivery -> delivery.target().key()).toList();
    Map<Integer, Fingerprint> found = rows.fingerprints(session, keys, columns, lock);
    Set<Integer> skipped =
        lock && found.size() < keys.size() ? present(session, keys, found.keySet()) : Set.of();
    // Read after the locks, so that every departure of a locked row is committed.
    Map<Long, List<Departure>> departures = departures(session, deliveries);

    for (int i = 0; i < deliveries.size(); i++) {
      Delivery delivery = deliveries.get(i);
      Fingerprint now = found.get(i);
      Standing standing;
      if (delivery.change.operation() == Operation.DELETE) {
        standing = skipped.contains(i) || now != null ? Standing.GONE : Standing.CURRENT;
      } else {
        standing = follow(delivery, departures);
        if (standing == Standing.CURRENT && now == null) {
          standing = skipped.contains(i) ? Standing.LOCKED : Standing.GONE;
        } else if (standing == Standing.CURRENT) {
          Fingerprint then = expected.apply(delivery);
          standing = then == null || then.equals(now) ? Standing.CURRENT : Standing.STALE;
        }
      }
      if (standing != Standing.CURRENT) {
        exceptions.put(delivery, standing);
      }
    }
    return exceptions;
  }

  /** CURRENT unless the row has left its key. */
  Standing follow(Session session, Delivery delivery) throws SQLException {
    return follow(delivery, departures(session, List.of(delivery)));
  }

  /** Where updates fire the trigger, a moved row has a change of its own, so it is not followed. */
  private Standing follow(Delivery delivery, Map<Long, List<Departure>> departures) {
    if (departures.isEmpty()) {
      return Standing.CURRENT;
    }
    Target target = delivery.target();
    for (Departure departure : departures.getOrDefault(target.keyHash(), List.of())) {
      if (departure.id() > target.position()) {
        byte[] newKey = departure.newKey();
        if (newKey == null || definition.fires(Operation.UPDATE)) {
          return Standing.GONE;
        }
        delivery.target =
            new Target(new RowKey(Json.read(newKey)), departure.newKeyHash(), departure.id());
        return Standing.MOVED;
      }
    }
    return Standing.CURRENT;
  }

  private Map<Long, List<Departure>> departures(Session session, List<Delivery> deliveries)
      throws SQLException {
    if (!definition.notesDepartures()) {
      return Map.of();
    }
    List<Target> targets = deliveries.stream().map(Delivery::target).toList();
    long earliest = targets.stream().mapToLong(Target::position).min().orElse(0);
    return outbox
        .departures(session, targets.stream().map(Target::keyHash).toList(), earliest)
        .stream()
        .collect(groupingBy(Departure::keyHash));
  }

  /** Of the rows that could not be locked, those that exist. */
  private Set<Integer> present(Session session, List<RowKey> keys, Set<Integer> locked)
      throws SQLException {
    List<Integer> missing =
        IntStream.range(0, keys.size()).filter(i -> !locked.contains(i)).boxed().toList();
    return rows
        .fingerprints(session, missing.stream().map(keys::get).toList(), List.of(), false)
        .keySet()
        .stream()
        .map(missing::get)
        .collect(toSet());
  }
}
