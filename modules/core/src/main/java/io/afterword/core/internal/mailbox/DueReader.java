package io.afterword.core.internal.mailbox;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.StepLog;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.WaitingStore;
import io.afterword.core.internal.store.WaitingStore.Stub;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * Picks the order groups of the waiting table whose time has come, as many as the window has room
 * for.
 */
record DueReader(Stores stores, boolean strict, boolean byPriority) {
  private static final int MAX_DEPTH = 256;

  /**
   * What the window can take.
   *
   * @param held the order groups in memory, which must not be loaded again
   * @param heldStored how many of those are known to be in the waiting table too
   * @param above only order groups more urgent than this are wanted
   */
  record Wanted(Capacity room, Capacity followerRoom, Set<Long> held, int heldStored, long above) {}

  /** The first changes of one order group. */
  record Front(List<Parked> changes, boolean liveChangeFollows) {}

  /**
   * What was found.
   *
   * @param steps what those changes have stored, by outbox id
   * @param held the due order groups that were left because they are in memory
   * @param bestLeft the highest priority among due order groups that did not fit; empty if none is
   *     left
   */
  record Found(
      List<Front> fronts,
      Map<Long, StepLog> steps,
      Set<Long> held,
      OptionalLong bestLeft,
      long nextDue) {}

  Found read(Session session, long mailboxId, Wanted wanted, long now) throws SQLException {
    WaitingStore waiting = stores.waiting();
    Wakeups wakeups = new Wakeups(stores);
    long deadline = wakeups.wakeDue(session, mailboxId, now);
    int limit = wanted.room().count() + 2 * wanted.heldStored() + 1;
    List<Stub> due = waiting.due(session, mailboxId, now, limit, byPriority);
    boolean hasSteps = !due.isEmpty() && stores.steps().holdsAny(session, mailboxId);
    ToLongFunction<Stub> weight = weights(session, mailboxId, hasSteps ? due : List.of());
    Set<Long> held = new HashSet<>();
    List<Stub> chosen = new ArrayList<>();
    List<Stub> left = new ArrayList<>();
    long bytes = 0;
    for (Stub stub : due) {
      if (wanted.held().contains(stub.orderGroup())) {
        held.add(stub.orderGroup());
      } else if (chosen.size() < wanted.room().count()
          && bytes < wanted.room().bytes()
          && stub.priority() > wanted.above()) {
        chosen.add(stub);
        bytes += weight.applyAsLong(stub);
      } else {
        left.add(stub);
      }
    }
    if (due.size() == limit
        && left.isEmpty()
        && (!chosen.isEmpty() || held.size() > wanted.heldStored())) {
      left.add(due.get(limit - 1));
    }
    Capacity followerRoom = wanted.followerRoom().atMost(wanted.room().minus(chosen.size(), bytes));
    List<Front> fronts = fronts(session, mailboxId, chosen, followerRoom, left, hasSteps);
    Map<Long, Captured> loaded = new HashMap<>();
    if (hasSteps) {
      fronts.forEach(
          front -> front.changes().forEach(each -> loaded.put(each.seq(), each.change())));
    }
    return new Found(
        fronts,
        wakeups.resume(session, mailboxId, loaded, now),
        held,
        left.stream().mapToLong(Stub::priority).max(),
        Math.min(deadline, waiting.nextDue(session, mailboxId, now)));
  }

  /** What a change takes in memory, with its steps if it is one of these. */
  private ToLongFunction<Stub> weights(Session session, long mailboxId, List<Stub> stubs)
      throws SQLException {
    Map<Long, Long> steps =
        stores.steps().weights(session, mailboxId, stubs.stream().map(Stub::outboxId).toList());
    return stub ->
        steps.getOrDefault(stub.outboxId(), 0L) + stub.weight() + Delivery.OVERHEAD_BYTES;
  }

  /**
   * A chosen change that turns out not to be first in its order group gives way, and joins {@code
   * left}.
   */
  private List<Front> fronts(
      Session session,
      long mailboxId,
      List<Stub> chosen,
      Capacity followerRoom,
      List<Stub> left,
      boolean hasSteps)
      throws SQLException {
    WaitingStore waiting = stores.waiting();
    int followers = Math.min(MAX_DEPTH, followerRoom.count() / Math.max(1, chosen.size()));
    Set<Long> groups = chosen.stream().map(Stub::orderGroup).collect(toSet());
    Map<Long, List<Stub>> stubs = waiting.fronts(session, mailboxId, groups, followers + 2, strict);
    List<Stub> behind = stubs.values().stream().flatMap(group -> group.stream().skip(1)).toList();
    ToLongFunction<Stub> weight = weights(session, mailboxId, hasSteps ? behind : List.of());
    Map<Long, Boolean> liveFollows = new HashMap<>();
    List<Long> seqs = new ArrayList<>();
    List<Long> demoted = new ArrayList<>();
    Map<Long, Integer> promoted = new HashMap<>();
    long bytes = 0;
    for (Stub first : chosen) {
      List<Stub> group = stubs.getOrDefault(first.orderGroup(), List.of());
      if (group.isEmpty() || group.get(0).seq() != first.seq()) {
        demoted.add(first.seq());
        promoted.put(first.orderGroup(), first.priority());
        left.add(first);
        continue;
      }
      int taken = 1;
      while (taken < Math.min(group.size(), followers + 1)
          && bytes < followerRoom.bytes()
          && group.get(taken).state() != Parked.State.DEAD
          && group.get(taken).state() != Parked.State.AWAITING) {
        bytes += weight.applyAsLong(group.get(taken++));
      }
      group.subList(0, taken).forEach(stub -> seqs.add(stub.seq()));
      liveFollows.put(first.orderGroup(), group.stream().skip(taken).anyMatch(Stub::live));
    }
    waiting.demote(session, mailboxId, demoted);
    waiting.promote(session, mailboxId, promoted, strict);
    Map<Long, List<Parked>> loaded =
        waiting.load(session, mailboxId, seqs).stream()
            .collect(groupingBy(each -> each.change().orderGroup(), LinkedHashMap::new, toList()));
    return loaded.entrySet().stream()
        .map(group -> new Front(group.getValue(), liveFollows.getOrDefault(group.getKey(), false)))
        .toList();
  }
}
