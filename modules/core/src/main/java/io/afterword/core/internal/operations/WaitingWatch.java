package io.afterword.core.internal.operations;

import io.afterword.core.internal.engine.Node;
import io.afterword.core.internal.engine.Station;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.WaitingCauses;
import io.afterword.core.operations.Holdup.Kind;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps a holdup reported for as long as the waiting table has a change that it holds up, also
 * after a restart. It asks only when mailboxes have come or gone, or when a trigger has such a
 * holdup and something has happened to it.
 */
final class WaitingWatch {
  private static final Duration INTERVAL = Duration.ofMillis(500);

  /** A change is reported a moment before it is stored. */
  private static final Duration STORING = Duration.ofSeconds(1);

  private static final long ACTIVE_NANOS = Duration.ofSeconds(3).toNanos();
  private static final long RECHECK_NANOS = Duration.ofMinutes(1).toNanos();

  /** Many delayed changes make the search slow, and then it is made less often. */
  private static final int PAUSE_PER_WORK = 20;

  private final Node node;
  private final Stores stores;
  private final Holdups holdups;

  private final Map<Station, Seen> seen = new HashMap<>();

  /** What a trigger was like when last looked at. Times are {@link System#nanoTime}. */
  private static final class Seen {
    Set<Long> lanes = Set.of();
    long activity;
    long activeAt = System.nanoTime();
    long checkedAt = activeAt;
    long notBefore = activeAt;
  }

  WaitingWatch(Node node) {
    this.node = node;
    this.stores = node.facilities().stores();
    this.holdups = node.facilities().holdups();
  }

  Duration turn() throws SQLException {
    for (Station station : node.stations()) {
      watch(station, seen.computeIfAbsent(station, each -> new Seen()));
    }
    return INTERVAL;
  }

  private void watch(Station station, Seen last) throws SQLException {
    long now = System.nanoTime();
    long activity = station.activity();
    if (activity != last.activity) {
      last.activity = activity;
      last.activeAt = now;
    }
    Set<Long> lanes = station.mailroom().isEmpty() ? Set.of() : lanesOf(station);
    boolean moved = !lanes.equals(last.lanes);
    boolean outdated =
        last.checkedAt - last.activeAt < ACTIVE_NANOS || now - last.checkedAt > RECHECK_NANOS;
    if (now - last.notBefore >= 0 && (moved || outdated)) {
      for (Kind kind : WaitingCauses.KINDS) {
        check(station, lanes, new Topic(station.name(), kind), moved);
      }
      last.lanes = lanes;
      last.checkedAt = now;
      last.notBefore = now + (System.nanoTime() - now) * PAUSE_PER_WORK;
    }
  }

  /** A lone instance answers for its mailboxes even while they stop or start again. */
  private Set<Long> lanesOf(Station station) {
    return station.isHeld() && node.identity().crew().equals(node.identity().node())
        ? Set.copyOf(station.binding().definition().lanes().all())
        : Chores.lanesHere(station);
  }

  private void check(Station station, Set<Long> lanes, Topic topic, boolean moved)
      throws SQLException {
    Duration age = holdups.age(topic);
    if (age == null ? !moved : age.compareTo(STORING) < 0) {
      return;
    }
    Optional<String> cause =
        lanes.isEmpty()
            ? Optional.empty()
            : stores
                .database()
                .direct(
                    session ->
                        new WaitingCauses(stores.dialect()).latest(session, lanes, topic.kind()));
    Duration ageNow = holdups.age(topic);
    if (cause.isPresent()) {
      station.mailroom().ifPresent(room -> room.courier().heldUp(topic.kind(), cause.get()));
    } else if (ageNow != null && ageNow.compareTo(STORING) >= 0) {
      holdups.withdraw(topic);
    }
  }
}
