package io.afterword.core.internal.mailbox;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.model.Captured;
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
 * The changes that one mailbox has in memory, in lines. Only the first of a line is handed out.
 * Whatever does not fit, or must wait, is set aside for the waiting table; a line's changes there
 * always come after those in memory.
 */
final class Window {
  /** Followers may take this share, so that a busy row leaves room for the others. */
  private static final double FOLLOWER_SHARE = 0.25;

  /** A change to write to the waiting table. */
  record Parking(Delivery delivery, State state) {}

  /** What the waiting table must be told: changes to park, and lines that need a first change. */
  record Overflow(List<Parking> parkings, Map<Long, Integer> promotions) {
    boolean isEmpty() {
      return parkings.isEmpty() && promotions.isEmpty();
    }
  }

  private static final class Line {
    final Deque<Delivery> changes = new ArrayDeque<>(1);

    /** Whether the waiting table has changes of this line. */
    boolean continuesInStore;

    int priority = Integer.MIN_VALUE;
  }

  private final Capacity capacity;
  private final Capacity followerCapacity;
  private final boolean strict;
  private final boolean linesAreRows;
  private final Predicate<Captured> mayReplace;
  private final BiConsumer<Delivery, Integer> raise;
  private final Map<Long, Line> lines = new HashMap<>();
  private final Set<Long> parkingLines = new HashSet<>();
  private List<Delivery> ready = new ArrayList<>();
  private Overflow overflow = new Overflow(new ArrayList<>(), new HashMap<>());
  private int count;
  private long bytes;
  private long followerBytes;

  /**
   * @param linesAreRows false under an ordering key, where a later change may be of another row
   * @param mayReplace whether a change can stand for the earlier ones of its row
   * @param raise makes a change that was handed out more urgent
   */
  Window(
      Capacity capacity,
      boolean strict,
      boolean linesAreRows,
      Predicate<Captured> mayReplace,
      BiConsumer<Delivery, Integer> raise) {
    this.capacity = capacity;
    this.followerCapacity = capacity.scaled(FOLLOWER_SHARE);
    this.strict = strict;
    this.linesAreRows = linesAreRows;
    this.mayReplace = mayReplace;
    this.raise = raise;
  }

  /**
   * Takes a newly accepted change.
   *
   * @param lineIsStored whether the waiting table had changes of its line at the last exchange
   * @param keep false to park it in any case
   */
  void admit(Delivery delivery, boolean lineIsStored, boolean keep) {
    Line line = lines.get(delivery.line());
    boolean behindStore = lineIsStored || parkingLines.contains(delivery.line());
    if (line == null) {
      if (behindStore || !keep) {
        park(delivery, behindStore ? State.BEHIND : State.FIRST);
      } else {
        append(delivery);
      }
      return;
    }
    noteFollower(line, delivery);
    if (behindStore || line.continuesInStore || followerRoom().isEmpty()) {
      line.continuesInStore = true;
      raise(line, delivery.priority());
      park(delivery, State.BEHIND);
    } else {
      append(delivery);
    }
  }

  /** Takes the front of a line from the waiting table. */
  void load(List<Delivery> front, boolean liveChangeFollows) {
    for (Delivery delivery : front) {
      Line line = lines.get(delivery.line());
      if (line != null) {
        noteFollower(line, delivery);
      }
      append(delivery).continuesInStore = true;
    }
    if (liveChangeFollows) {
      noteSuccessor(requireNonNull(lines.get(front.get(0).line())));
    }
  }

  /** Notes that the waiting table has a due change of a line; false if that line is not here. */
  boolean noteStored(long lineId) {
    Line line = lines.get(lineId);
    if (line != null) {
      line.continuesInStore = true;
    }
    return line != null;
  }

  /** Takes back the first change of a line, which has ended or is to be parked. */
  void complete(Delivery first) {
    Line line = requireNonNull(lines.get(first.line()));
    remove(line);
    if (first.fate() == Delivery.Fate.PARKED) {
      park(first, State.FIRST);
    }
    if (first.fate() == Delivery.Fate.PARKED || (first.fate() == Delivery.Fate.DEAD && strict)) {
      parkingLines.add(first.line());
      while (!line.changes.isEmpty()) {
        Delivery follower = remove(line);
        if (!follower.isStored()) {
          park(follower, State.BEHIND);
        }
      }
    }
    Delivery next = line.changes.peek();
    if (next != null) {
      next.follow(first);
      ready.add(next);
      if (line.priority > next.priority()) {
        raise.accept(next, line.priority);
      }
    } else {
      lines.remove(first.line());
      if (line.continuesInStore && first.fate() != Delivery.Fate.PARKED) {
        overflow.promotions().merge(first.line(), line.priority, Math::max);
      }
    }
  }

  /** The changes that have become first in their lines since the last call. */
  List<Delivery> takeReady() {
    List<Delivery> taken = ready;
    ready = new ArrayList<>();
    return taken;
  }

  boolean hasOverflow() {
    return !overflow.isEmpty();
  }

  /** The caller must store it before it asks the waiting table about any line again. */
  Overflow takeOverflow() {
    Overflow taken = overflow;
    overflow = new Overflow(new ArrayList<>(), new HashMap<>());
    parkingLines.clear();
    return taken;
  }

  /** The room that is left if the window may grow to this multiple of its capacity. */
  Capacity room(int multiple) {
    return capacity.scaled(multiple).minus(count, bytes);
  }

  Capacity followerRoom() {
    return followerCapacity.minus(count - lines.size(), followerBytes);
  }

  int size() {
    return count;
  }

  Set<Long> lineIds() {
    return new HashSet<>(lines.keySet());
  }

  int storedLines() {
    return (int) lines.values().stream().filter(line -> line.continuesInStore).count();
  }

  IntSummaryStatistics priorities() {
    return lines.values().stream().mapToInt(line -> line.priority).summaryStatistics();
  }

  private Line append(Delivery delivery) {
    Line line = lines.computeIfAbsent(delivery.line(), id -> new Line());
    if (line.changes.isEmpty()) {
      ready.add(delivery);
    } else {
      followerBytes += delivery.weight();
    }
    line.changes.add(delivery);
    raise(line, delivery.priority());
    count++;
    bytes += delivery.weight();
    return line;
  }

  private Delivery remove(Line line) {
    Delivery first = line.changes.remove();
    Delivery next = line.changes.peek();
    followerBytes -= next == null ? 0 : next.weight();
    count--;
    bytes -= first.weight();
    return first;
  }

  /** A line is as urgent as its most urgent change, since that one cannot overtake. */
  private void raise(Line line, int priority) {
    line.priority = Math.max(line.priority, priority);
    Delivery first = line.changes.element();
    if (priority > first.priority()) {
      raise.accept(first, priority);
    }
  }

  private void noteFollower(Line line, Delivery follower) {
    if (follower.change().isLive() && mayReplace.test(follower.change())) {
      noteSuccessor(line);
    }
  }

  private void noteSuccessor(Line line) {
    Iterator<Delivery> latestFirst = line.changes.descendingIterator();
    boolean news = linesAreRows;
    while (news && latestFirst.hasNext()) {
      news = latestFirst.next().noteSuccessor();
    }
  }

  private void park(Delivery delivery, State state) {
    overflow.parkings().add(new Parking(delivery, state));
    parkingLines.add(delivery.line());
    if (state == State.BEHIND) {
      overflow.promotions().merge(delivery.line(), delivery.priority(), Math::max);
    }
  }
}
