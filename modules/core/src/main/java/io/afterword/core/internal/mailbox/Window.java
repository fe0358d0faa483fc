package io.afterword.core.internal.mailbox;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Delivery.Fate;
import io.afterword.core.internal.store.Parked.State;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IntSummaryStatistics;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/**
 * The changes that one mailbox has in memory, in order groups. Only the first of an order group is
 * handed out. Whatever does not fit, or must wait, is set aside for the waiting table; an order
 * group's changes there always come after those in memory.
 */
final class Window {
  /** Followers may take this share, so that a busy row leaves room for the others. */
  private static final double FOLLOWER_SHARE = 0.25;

  /** A change to write to the waiting table. */
  record Parking(Delivery delivery, State state) {}

  /**
   * What the waiting table must be told: changes to park, and order groups that need a first
   * change.
   */
  record Overflow(List<Parking> parkings, Map<Long, Integer> promotions) {
    boolean isEmpty() {
      return parkings.isEmpty() && promotions.isEmpty();
    }
  }

  private static final class OrderGroup {
    final Deque<Delivery> changes = new ArrayDeque<>(1);

    /** Whether the waiting table has changes of this order group. */
    boolean continuesInStore;

    int priority = Integer.MIN_VALUE;
  }

  private final Capacity capacity;
  private final Capacity followerCapacity;
  private final boolean strict;
  private final boolean groupsAreRows;
  private final Predicate<Captured> mayReplace;
  private final BiConsumer<Delivery, Integer> raise;
  private final Map<Long, OrderGroup> groups = new HashMap<>();
  private final Set<Long> parkingGroups = new HashSet<>();
  private List<Delivery> ready = new ArrayList<>();
  private Overflow overflow = new Overflow(new ArrayList<>(), new HashMap<>());
  private int count;
  private long bytes;
  private long followerBytes;

  /**
   * @param groupsAreRows false under an ordering key, where a later change may be of another row
   * @param mayReplace whether a change can stand for the earlier ones of its row
   * @param raise makes a change that was handed out more urgent
   */
  Window(
      Capacity capacity,
      boolean strict,
      boolean groupsAreRows,
      Predicate<Captured> mayReplace,
      BiConsumer<Delivery, Integer> raise) {
    this.capacity = capacity;
    this.followerCapacity = capacity.scaled(FOLLOWER_SHARE);
    this.strict = strict;
    this.groupsAreRows = groupsAreRows;
    this.mayReplace = mayReplace;
    this.raise = raise;
  }

  /**
   * Takes a newly accepted change.
   *
   * @param groupIsStored whether the waiting table had changes of its order group at the last
   *     exchange
   * @param keep false to park it in any case
   */
  void admit(Delivery delivery, boolean groupIsStored, boolean keep) {
    OrderGroup group = groups.get(delivery.orderGroup());
    boolean behindStore = groupIsStored || parkingGroups.contains(delivery.orderGroup());
    if (group == null) {
      if (behindStore || !keep) {
        park(delivery, behindStore ? State.BEHIND : State.FIRST);
      } else {
        append(delivery);
      }
      return;
    }
    noteFollower(group, delivery);
    if (behindStore || group.continuesInStore || followerRoom().isEmpty()) {
      group.continuesInStore = true;
      raise(group, delivery.priority());
      park(delivery, State.BEHIND);
    } else {
      append(delivery);
    }
  }

  /** Takes the front of an order group from the waiting table. */
  void load(List<Delivery> front, boolean liveChangeFollows) {
    for (Delivery delivery : front) {
      OrderGroup group = groups.get(delivery.orderGroup());
      if (group != null) {
        noteFollower(group, delivery);
      }
      append(delivery).continuesInStore = true;
    }
    if (liveChangeFollows) {
      noteSuccessor(requireNonNull(groups.get(front.get(0).orderGroup())));
    }
  }

  /**
   * Notes that the waiting table has a due change of an order group; false if that order group is
   * not here.
   */
  boolean noteStored(long groupId) {
    OrderGroup group = groups.get(groupId);
    if (group != null) {
      group.continuesInStore = true;
    }
    return group != null;
  }

  /** Takes back the first change of an order group, which has ended or is to be parked. */
  void complete(Delivery first, Fate fate) {
    OrderGroup group = requireNonNull(groups.get(first.orderGroup()));
    remove(group);
    if (fate == Fate.PARKED) {
      park(first, first.awaited() == null ? State.FIRST : State.AWAITING);
    }
    if (fate == Fate.PARKED || (fate == Fate.DEAD && strict)) {
      parkingGroups.add(first.orderGroup());
      while (!group.changes.isEmpty()) {
        Delivery follower = remove(group);
        if (!follower.isStored()) {
          park(follower, State.BEHIND);
        }
      }
    }
    Delivery next = group.changes.peek();
    if (next != null) {
      next.follow(first);
      ready.add(next);
      if (group.priority > next.priority()) {
        raise.accept(next, group.priority);
      }
    } else {
      groups.remove(first.orderGroup());
      if (group.continuesInStore && fate != Fate.PARKED) {
        overflow.promotions().merge(first.orderGroup(), group.priority, Math::max);
      }
    }
  }

  /** The changes that have become first in their order groups since the last call. */
  List<Delivery> takeReady() {
    List<Delivery> taken = ready;
    ready = new ArrayList<>();
    return taken;
  }

  boolean hasOverflow() {
    return !overflow.isEmpty();
  }

  /** The caller must store it before it asks the waiting table about any order group again. */
  Overflow takeOverflow() {
    Overflow taken = overflow;
    overflow = new Overflow(new ArrayList<>(), new HashMap<>());
    parkingGroups.clear();
    return taken;
  }

  /** The room that is left if the window may grow to this multiple of its capacity. */
  Capacity room(int multiple) {
    return capacity.scaled(multiple).minus(count, bytes);
  }

  Capacity followerRoom() {
    return followerCapacity.minus(count - groups.size(), followerBytes);
  }

  int size() {
    return count;
  }

  Set<Long> groupIds() {
    return new HashSet<>(groups.keySet());
  }

  int storedGroups() {
    return (int) groups.values().stream().filter(group -> group.continuesInStore).count();
  }

  IntSummaryStatistics priorities() {
    return groups.values().stream().mapToInt(group -> group.priority).summaryStatistics();
  }

  private OrderGroup append(Delivery delivery) {
    OrderGroup group = groups.computeIfAbsent(delivery.orderGroup(), id -> new OrderGroup());
    if (group.changes.isEmpty()) {
      ready.add(delivery);
    } else {
      followerBytes += delivery.weight();
    }
    group.changes.add(delivery);
    raise(group, delivery.priority());
    count++;
    bytes += delivery.weight();
    return group;
  }

  private Delivery remove(OrderGroup group) {
    Delivery first = group.changes.remove();
    Delivery next = group.changes.peek();
    followerBytes -= next == null ? 0 : next.weight();
    count--;
    bytes -= first.weight();
    return first;
  }

  /** An order group is as urgent as its most urgent change, since that one cannot overtake. */
  private void raise(OrderGroup group, int priority) {
    group.priority = Math.max(group.priority, priority);
    Delivery first = group.changes.element();
    if (priority > first.priority()) {
      raise.accept(first, priority);
    }
  }

  private void noteFollower(OrderGroup group, Delivery follower) {
    if (follower.change().isLive() && mayReplace.test(follower.change())) {
      noteSuccessor(group);
    }
  }

  private void noteSuccessor(OrderGroup group) {
    Iterator<Delivery> latestFirst = group.changes.descendingIterator();
    boolean news = groupsAreRows;
    while (news && latestFirst.hasNext()) {
      news = latestFirst.next().noteSuccessor();
    }
  }

  private void park(Delivery delivery, State state) {
    overflow.parkings().add(new Parking(delivery, state));
    parkingGroups.add(delivery.orderGroup());
    if (state == State.BEHIND) {
      overflow.promotions().merge(delivery.orderGroup(), delivery.priority(), Math::max);
    }
  }
}
