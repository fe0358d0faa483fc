package io.afterword.core.internal.mailbox;

import static io.afterword.core.internal.mailbox.Changes.accepted;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Delivery.Fate;
import io.afterword.core.internal.store.Parked.State;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class WindowTest {
  /** Two followers fit. */
  private static final Capacity CAPACITY = new Capacity(8, 100_000);

  private static final long A = 1;
  private static final long B = 2;

  private final Map<Long, Integer> raised = new HashMap<>();
  private Window window = window(false, true);

  @Test
  void onlyTheFirstOfAnOrderGroupIsHandedOut() {
    Delivery first = admit(1, A);
    admit(2, A);
    admit(3, B);
    assertThat(ready()).containsExactly(1L, 3L);

    window.complete(first, Fate.ENDED);

    assertThat(ready()).containsExactly(2L);
    assertThat(window.hasOverflow()).isFalse();
  }

  @Test
  void aBusyRowOverflowsAndLaterChangesStayBehindItsOverflow() {
    Delivery first = admit(1, A);
    for (long seq = 2; seq <= 4; seq++) {
      admit(seq, A);
    }
    admit(5, B);
    assertThat(ready()).containsExactly(1L, 5L);
    assertThat(parked()).containsExactly("4 BEHIND");

    window.complete(first, Fate.ENDED);
    admit(6, A);

    assertThat(window.followerRoom().count()).isOne();
    assertThat(parked()).containsExactly("6 BEHIND");
  }

  @Test
  void aParkedChangeTakesItsFollowersWithIt() {
    Delivery first = admit(1, A);
    admit(2, A);

    window.complete(first, Fate.PARKED);
    admit(3, A);

    assertThat(parked()).containsExactly("1 FIRST", "2 BEHIND", "3 BEHIND");
    assertThat(window.size()).isZero();
  }

  @Test
  void aDeadLetterHoldsUpItsFollowersInStrictOrderAlone() {
    for (boolean strict : List.of(true, false)) {
      window = window(strict, true);
      Delivery first = admit(1, A);
      admit(2, A);
      window.takeReady();

      window.complete(first, Fate.DEAD);

      assertThat(ready()).isEqualTo(strict ? List.of() : List.of(2L));
      assertThat(parked()).isEqualTo(strict ? List.of("2 BEHIND") : List.of());
    }
  }

  @Test
  void whileSortingANewOrderGroupIsParkedAsDue() {
    window.admit(accepted(1, A, 0), false, false);
    window.admit(accepted(2, A, 0), false, false);

    assertThat(ready()).isEmpty();
    assertThat(parked()).containsExactly("1 FIRST", "2 BEHIND");
  }

  @Test
  void anUrgentFollowerMakesEachChangeBeforeItAsUrgent() {
    Delivery first = admit(1, A);
    admit(2, A);
    window.admit(accepted(3, A, 9), false, true);
    assertThat(raised).isEqualTo(Map.of(1L, 9));

    window.complete(first, Fate.ENDED);

    assertThat(raised).isEqualTo(Map.of(1L, 9, 2L, 9));
  }

  @Test
  void aFollowerIsASuccessorUnlessItMayBeOfAnotherRow() {
    for (boolean groupsAreRows : List.of(true, false)) {
      window = window(false, groupsAreRows);
      Delivery first = admit(1, A);
      Delivery second = admit(2, A);

      assertThat(first.hasSuccessor()).isEqualTo(groupsAreRows);
      assertThat(second.hasSuccessor()).isFalse();
    }
  }

  @Test
  void everyChangeEndsOnceAndInItsGroupsOrderWhateverIsParkedOnTheWay() {
    for (int seed = 0; seed < 300; seed++) {
      window = window(false, true);
      Mailbox mailbox = new Mailbox(seed);

      for (int exchange = 0; exchange < 1000 && (exchange < 40 || !mailbox.isDone()); exchange++) {
        mailbox.exchange(exchange < 40);
      }

      assertThat(mailbox.isDone()).as("all changes of seed %d have ended", seed).isTrue();
      assertThat(window.room(1)).as("seed %d", seed).isEqualTo(CAPACITY);
      assertThat(window.followerRoom()).as("seed %d", seed).isEqualTo(CAPACITY.scaled(0.25));
    }
  }

  /** Drives the window as {@link MailboxLoop} does, with a waiting table in memory. */
  private final class Mailbox {
    private final int seed;
    private final Random random;
    private final Map<Long, Deque<Long>> unended = new HashMap<>();
    private final Map<Long, NavigableMap<Long, Delivery>> table = new TreeMap<>();
    private final Set<Long> due = new HashSet<>();
    private final List<Delivery> handedOut = new ArrayList<>();
    private long nextSeq;

    Mailbox(int seed) {
      this.seed = seed;
      this.random = new Random(seed);
    }

    boolean isDone() {
      return unended.values().stream().allMatch(Deque::isEmpty);
    }

    /** Calls end before the trip to the database, and while its reply is on the way. */
    void exchange(boolean withNewChanges) {
      finishSome();
      store(window.takeOverflow());
      Set<Long> storedGroups = new HashSet<>();
      List<List<Delivery>> fronts = new ArrayList<>();
      table.forEach(
          (group, rows) -> {
            if (!rows.isEmpty()) {
              storedGroups.add(group);
              if (due.contains(rows.firstKey())
                  && !window.groupIds().contains(group)
                  && random.nextBoolean()) {
                fronts.add(
                    rows.values().stream()
                        .limit(1 + random.nextInt(3))
                        .map(Changes::stored)
                        .toList());
              }
            }
          });
      finishSome();
      fronts.forEach(front -> window.load(front, false));
      for (int i = withNewChanges ? random.nextInt(4) : 0; i > 0; i--) {
        long group = random.nextInt(5);
        unended.computeIfAbsent(group, id -> new ArrayDeque<>()).add(++nextSeq);
        window.admit(
            accepted(nextSeq, group, random.nextInt(3)),
            storedGroups.contains(group),
            random.nextInt(10) > 0);
      }
    }

    private void store(Window.Overflow overflow) {
      for (Window.Parking parking : overflow.parkings()) {
        Delivery delivery = parking.delivery();
        rows(delivery.orderGroup()).put(delivery.seq(), delivery);
        if (parking.state() == State.FIRST) {
          due.add(delivery.seq());
        }
      }
      overflow
          .promotions()
          .keySet()
          .forEach(group -> rows(group).keySet().stream().limit(1).forEach(due::add));
    }

    private void finishSome() {
      for (int i = random.nextInt(4); i > 0; i--) {
        for (Delivery ready : window.takeReady()) {
          assertThat(ready.seq())
              .as("seed %d", seed)
              .isEqualTo(unended.get(ready.orderGroup()).peek());
          handedOut.add(ready);
        }
        assertThat(handedOut)
            .as("seed %d", seed)
            .extracting(Delivery::orderGroup)
            .doesNotHaveDuplicates();
        if (!handedOut.isEmpty()) {
          Delivery delivery = handedOut.remove(random.nextInt(handedOut.size()));
          Fate fate =
              List.of(Fate.PARKED, Fate.DEAD, Fate.ENDED, Fate.ENDED).get(random.nextInt(4));
          if (fate != Fate.PARKED) {
            unended.get(delivery.orderGroup()).remove();
            rows(delivery.orderGroup()).remove(delivery.seq());
          }
          window.complete(delivery, fate);
        }
      }
    }

    private NavigableMap<Long, Delivery> rows(long group) {
      return table.computeIfAbsent(group, id -> new TreeMap<>());
    }
  }

  private Window window(boolean strict, boolean groupsAreRows) {
    return new Window(
        CAPACITY,
        strict,
        groupsAreRows,
        change -> true,
        (delivery, priority) -> raised.put(delivery.seq(), priority));
  }

  private Delivery admit(long seq, long orderGroup) {
    Delivery delivery = accepted(seq, orderGroup, 0);
    window.admit(delivery, false, true);
    return delivery;
  }

  private List<Long> ready() {
    return window.takeReady().stream().map(Delivery::seq).toList();
  }

  private List<String> parked() {
    return window.takeOverflow().parkings().stream()
        .map(parking -> parking.delivery().seq() + " " + parking.state())
        .toList();
  }
}
