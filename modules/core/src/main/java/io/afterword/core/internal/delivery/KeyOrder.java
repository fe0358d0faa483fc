package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.FormerSpellings;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.store.PendingChanges.Pending;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Holds back a change whose order group does not vouch for its order, because its row or its key
 * has an earlier change in another order group: the row has moved, the key was another row's, or
 * the trigger's ordering key was another. A change waits only for those that its row's or its key's
 * lock has put before it, so there is no cycle.
 */
final class KeyOrder extends Checkpoint {
  private static final long UNKNOWN = -1;
  private static final String CAUSE = "an earlier change of its row or its key";

  private final PendingChanges pending;
  private final boolean strict;

  /**
   * Pending changes below this outbox id may be in the order groups of another ordering; 0 if none
   * is.
   */
  private volatile long reorderedAt = UNKNOWN;

  /** The changes of a key below an outbox id, and the order group that holds them; 0 if any may. */
  private record Earlier(long keyHash, long below, long orderGroup) {}

  KeyOrder(Pipeline<?> pipeline) {
    super(pipeline, pipeline::proceed, "its turn cannot be told");
    this.pending = new PendingChanges(stores, definition.mailboxIds());
    this.strict = definition.declaration().has(Declaration.Option.STRICT);
  }

  /** A change that has been called has had its turn. */
  boolean concerns(Delivery delivery) {
    return delivery.result == null
        && delivery.attempts() == 0
        && !delivery.hasBegun()
        && (reorderedAt != 0
            || delivery.change.follows() != 0
            || mayFollowOthers(delivery)
            || mayPassItsRow(delivery));
  }

  @Override
  Map<Delivery, Runnable> diversions(Session session, List<Delivery> batch) throws SQLException {
    boolean reordered = isReordered(session);
    Map<Long, List<Note>> movements =
        movements(session, batch.stream().map(each -> each.change.keyHash()).collect(toSet()));
    Map<Delivery, List<Earlier>> awaited = new HashMap<>();
    for (Delivery delivery : batch) {
      List<Note> own = movements.getOrDefault(delivery.change.keyHash(), List.of());
      awaited.put(delivery, earlier(session, delivery, own, reordered));
    }
    List<Earlier> all = awaited.values().stream().flatMap(List::stream).toList();
    Set<Long> orderGroups = all.stream().map(Earlier::orderGroup).collect(toSet());
    Set<Long> keys = all.stream().map(Earlier::keyHash).collect(toSet());
    Set<Long> within = reordered || orderGroups.contains(0L) ? null : orderGroups;
    long below = all.stream().mapToLong(Earlier::below).max().orElse(0);
    Map<Long, List<Pending>> found =
        pending.oldestOfKeys(session, keys, within, below, strict).stream()
            .collect(groupingBy(Pending::keyHash));
    Map<Delivery, Runnable> waiting = new HashMap<>();
    for (Delivery delivery : batch) {
      for (Earlier each : requireNonNull(awaited.get(delivery))) {
        if (found.getOrDefault(each.keyHash(), List.of()).stream()
            .filter(other -> other.outboxId() < each.below())
            .anyMatch(other -> other.orderGroup() != delivery.orderGroup())) {
          waiting.put(delivery, () -> pipeline.putOff(delivery, CAUSE));
        }
      }
    }
    long rehashedAt = reordered ? latestReordering(session, true) : 0;
    if (rehashedAt != 0) {
      // The key's type or collation has changed, so only its text links a row's changes.
      Function<Delivery, Stream<String>> texts =
          each -> FormerSpellings.of(each.key(), definition.table().key()).stream();
      Set<String> rows = batch.stream().flatMap(texts).collect(toSet());
      ToLongFunction<String> oldest = pending.oldestOfRows(session, rows, strict);
      for (Delivery each : batch) {
        long before = Math.min(each.change.outboxId(), rehashedAt);
        if (texts.apply(each).mapToLong(oldest).anyMatch(id -> id < before)) {
          waiting.put(each, () -> pipeline.putOff(each, CAUSE));
        }
      }
    }
    return waiting;
  }

  private long latestReordering(Session session, boolean rehashed) throws SQLException {
    return stores.notes().latestReordering(session, definition.mailboxIds().trigger(), rehashed);
  }

  private Map<Long, List<Note>> movements(Session session, Set<Long> keyHashes)
      throws SQLException {
    return stores.notes().movements(session, keyHashes, definition.orderBy() != null);
  }

  private Earlier atKey(long keyHash, long below) {
    return new Earlier(keyHash, below, definition.orderBy() == null ? keyHash : 0);
  }

  /** The key's own changes, the row's under its old keys, and the moves away from the key. */
  private List<Earlier> earlier(
      Session session, Delivery delivery, List<Note> movements, boolean reordered)
      throws SQLException {
    Captured change = delivery.change;
    List<Note> before = movements.stream().filter(note -> note.id() < change.outboxId()).toList();
    List<Earlier> earlier = formerKeys(session, change, before);
    before.stream()
        .filter(note -> note.otherKeyHash() != 0)
        .forEach(note -> earlier.add(atKey(note.otherKeyHash(), note.id())));
    if (reordered
        || (!before.isEmpty() && definition.orderBy() != null)
        || mayPassItsRow(delivery)) {
      earlier.add(atKey(change.keyHash(), change.outboxId()));
    }
    if (change.follows() != 0) {
      long keyHash = definition.orderBy() == null ? change.follows() : change.keyHash();
      earlier.add(new Earlier(keyHash, change.outboxId(), change.follows()));
    }
    return earlier;
  }

  /** Where a move may fire nothing, no change links the keys that the row had before its last. */
  private List<Earlier> formerKeys(Session session, Captured change, List<Note> movements)
      throws SQLException {
    List<Earlier> keys = new ArrayList<>();
    boolean movesFire = definition.when() == null && definition.fires(Operation.UPDATE);
    Optional<Note> arrival =
        movesFire || change.isInsert() ? Optional.empty() : arrival(movements, change.outboxId());
    while (arrival.isPresent()) {
      Earlier former = atKey(arrival.get().otherKeyHash(), arrival.get().id());
      keys.add(former);
      Map<Long, List<Note>> further = movements(session, Set.of(former.keyHash()));
      arrival = arrival(further.getOrDefault(former.keyHash(), List.of()), former.below());
    }
    return keys;
  }

  /** The move by which the key's row at an outbox id had come to it. */
  private static Optional<Note> arrival(List<Note> movements, long id) {
    return movements.stream()
        .filter(note -> note.id() < id && note.fact() != Note.Fact.REGROUPED)
        .reduce((earlier, later) -> later)
        .filter(note -> note.fact() == Note.Fact.ARRIVED && note.otherKeyHash() != 0);
  }

  private boolean isReordered(Session session) throws SQLException {
    long at = reorderedAt == UNKNOWN ? latestReordering(session, false) : reorderedAt;
    boolean reordered = at != 0 && pending.anyBelow(session, at, strict);
    reorderedAt = reordered ? at : 0;
    return reordered;
  }

  private boolean mayFollowOthers(Delivery delivery) {
    return !delivery.hasFreshKey && delivery.change.mayFollowOthers(definition);
  }

  /** Under an ordering key, the row's earlier changes can be in any order group. */
  private boolean mayPassItsRow(Delivery delivery) {
    return delivery.change.isForCurrentRow() && definition.orderBy() != null;
  }
}
