package io.afterword.core.internal.mailbox;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.Parked;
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
import java.util.stream.Collectors;

/** Picks the lines of the waiting table whose time has come, as many as the window has room for. */
record DueReader(WaitingStore waiting, boolean strict, boolean byPriority) {
  private static final int MAX_DEPTH = 256;

  /**
   * What the window can take.
   *
   * @param held the lines in memory, which must not be loaded again
   * @param heldStored how many of those are known to be in the waiting table too
   * @param above only lines more urgent than this are wanted
   */
  record Wanted(Capacity room, Capacity followerRoom, Set<Long> held, int heldStored, long above) {}

  /** The first changes of one line. */
  record Front(List<Parked> changes, boolean liveChangeFollows) {}

  /**
   * What was found.
   *
   * @param held the due lines that were left because they are in memory
   * @param bestLeft the highest priority among due lines that did not fit; empty if none is left
   */
  record Found(List<Front> fronts, Set<Long> held, OptionalLong bestLeft, long nextDue) {}

  Found read(Session session, long lane, Wanted wanted, long now) throws SQLException {
    int limit = wanted.room().count() + 2 * wanted.heldStored() + 1;
    List<Stub> due =
        byPriority
            ? waiting.dueByPriority(session, lane, now, limit)
            : waiting.due(session, lane, now, limit);
    Set<Long> held = new HashSet<>();
    List<Stub> chosen = new ArrayList<>();
    List<Stub> left = new ArrayList<>();
    long bytes = 0;
    for (Stub stub : due) {
      if (wanted.held().contains(stub.line())) {
        held.add(stub.line());
      } else if (chosen.size() < wanted.room().count()
          && bytes < wanted.room().bytes()
          && stub.priority() > wanted.above()) {
        chosen.add(stub);
        bytes += stub.weight() + Delivery.OVERHEAD_BYTES;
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
    List<Front> fronts = fronts(session, lane, chosen, followerRoom, left);
    return new Found(
        fronts,
        held,
        left.stream().mapToLong(Stub::priority).max(),
        waiting.nextDue(session, lane, now));
  }

  /**
   * A chosen change that turns out not to be first in its line gives way, and joins {@code left}.
   */
  private List<Front> fronts(
      Session session, long lane, List<Stub> chosen, Capacity followerRoom, List<Stub> left)
      throws SQLException {
    int followers = Math.min(MAX_DEPTH, followerRoom.count() / Math.max(1, chosen.size()));
    Map<Long, List<Stub>> stubs =
        waiting.fronts(
            session, lane, chosen.stream().map(Stub::line).collect(toSet()), followers + 2, strict);
    Map<Long, Boolean> liveFollows = new HashMap<>();
    List<Long> seqs = new ArrayList<>();
    List<Long> demoted = new ArrayList<>();
    Map<Long, Integer> promoted = new HashMap<>();
    long bytes = 0;
    for (Stub first : chosen) {
      List<Stub> line = stubs.getOrDefault(first.line(), List.of());
      if (line.isEmpty() || line.get(0).seq() != first.seq()) {
        demoted.add(first.seq());
        promoted.put(first.line(), first.priority());
        left.add(first);
        continue;
      }
      int taken = 1;
      while (taken < Math.min(line.size(), followers + 1)
          && bytes < followerRoom.bytes()
          && line.get(taken).state() != Parked.State.DEAD) {
        bytes += line.get(taken++).weight() + Delivery.OVERHEAD_BYTES;
      }
      line.subList(0, taken).forEach(stub -> seqs.add(stub.seq()));
      liveFollows.put(first.line(), line.stream().skip(taken).anyMatch(Stub::live));
    }
    waiting.demote(session, lane, demoted);
    waiting.promote(session, lane, promoted, strict);
    return waiting.load(session, lane, seqs).stream()
        .collect(
            groupingBy(parked -> parked.change().line(), LinkedHashMap::new, Collectors.toList()))
        .entrySet()
        .stream()
        .map(line -> new Front(line.getValue(), liveFollows.getOrDefault(line.getKey(), false)))
        .toList();
  }
}
