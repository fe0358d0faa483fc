package io.afterword.core.internal.operations;

import io.afterword.core.internal.engine.Station;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Micros;
import io.afterword.core.internal.sql.Database;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.HoldupStore;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides when to prune each trigger's history: after a hundredth of its count or a tenth of its
 * bytes has ended, when the oldest run comes of age, and hourly. It attends to one trigger a turn,
 * so an idle engine hardly asks anything.
 */
final class Janitor {
  private static final Duration IDLE = Duration.ofSeconds(1);
  private static final Duration STARTING = Duration.ofMillis(100);
  private static final Duration WORKING = Duration.ofMillis(5);
  private static final long HOUR = Micros.of(Duration.ofHours(1));

  /**
   * A round prunes only runs that had ended this long before, with the database in reach. By then
   * their batches have settled, and a write-back that was unsure of its commit has found its run.
   */
  private static final long SETTLING_NANOS = Duration.ofSeconds(3).toNanos();

  private static final int KEPT_JOBS = 100;

  private final Desk desk;
  private final JobStore jobs;
  private final Deque<Ward> wards = new ArrayDeque<>();

  /** One trigger's schedule. Times are by the engine's clock, and nanos by the real one. */
  private static final class Ward {
    final Station station;
    final NoteSweep notes;
    final ImageLimit images;
    long dueAt;
    long endings;
    long endedBytes;
    Set<Long> lanes = Set.of();
    @Nullable Pruner round;
    long startNanos;

    Ward(Station station, Stores stores) {
      this.station = station;
      this.notes = new NoteSweep(stores);
      this.images = new ImageLimit(stores, station.binding());
    }
  }

  Janitor(Desk desk, List<Station> stations) {
    this.desk = desk;
    this.jobs = new JobStore(desk.dialect());
    stations.forEach(station -> wards.add(new Ward(station, desk.stores())));
  }

  Duration turn() throws SQLException {
    for (int i = 0; i < wards.size(); i++) {
      Ward ward = wards.removeFirst();
      wards.addLast(ward);
      Pruner round = ward.round;
      if (round == null && isDue(ward)) {
        announce(ward);
        break;
      } else if (round != null && System.nanoTime() - ward.startNanos >= 0) {
        ward.round = null;
        prune(ward, round);
        return WORKING;
      }
    }
    boolean working =
        wards.stream()
            .anyMatch(ward -> ward.round != null && System.nanoTime() - ward.startNanos >= 0);
    boolean unvisited = wards.stream().anyMatch(ward -> ward.lanes.isEmpty() && isDue(ward));
    return working ? WORKING : unvisited ? STARTING : IDLE;
  }

  private boolean isDue(Ward ward) {
    Set<Long> lanes = Chores.lanesHere(ward.station);
    return !lanes.isEmpty()
        && (desk.now() >= ward.dueAt
            || ward.station.endings() - ward.endings
                > ward.station.binding().settings().retention().runs() / 100
            || ward.station.endedBytes() - ward.endedBytes > ward.images.bytes() / 10
            || !ward.lanes.containsAll(lanes));
  }

  /** A replay reads runs, and so does the backfill of a trigger that is not repeatable. */
  private boolean needsRuns(Session session, Station station) throws SQLException {
    return station.binding().definition().isRepeatable()
        ? jobs.isReplaying(session, station.id())
        : jobs.isReading(session, station.id());
  }

  private void announce(Ward ward) throws SQLException {
    Station station = ward.station;
    long endings = station.endings();
    long endedBytes = station.endedBytes();
    long now = desk.now();
    if (!desk.stores().database().direct(session -> needsRuns(session, station))) {
      Set<Long> lanes = Chores.lanesHere(station);
      if (endings != ward.endings || !lanes.equals(ward.lanes)) {
        ward.images.refresh(lanes);
      }
      ward.endings = endings;
      ward.endedBytes = endedBytes;
      ward.lanes = lanes;
      ward.dueAt = 0;
      ward.startNanos = System.nanoTime() + SETTLING_NANOS;
      ward.round =
          new Pruner(
              desk.stores(),
              station.binding().definition().lanes(),
              ward.lanes,
              station.binding().settings().retention(),
              ward.images,
              now);
    }
  }

  private void prune(Ward ward, Pruner round) throws SQLException {
    Database database = desk.stores().database();
    if (database.direct(session -> needsRuns(session, ward.station))) {
      return;
    } else if (round.step()) {
      ward.round = round;
      return;
    }
    long dueAt =
        Math.min(round.nextDue(), round.began() + Math.min(HOUR, round.began() - round.cutoff()));
    if (Chores.leads(ward.station)) {
      Definition definition = ward.station.binding().definition();
      if (!ward.notes.sweep(definition)) {
        dueAt = 0;
      }
      database.direct(session -> tidy(session, ward.station.id(), round.cutoff()));
    }
    ward.dueAt = dueAt;
  }

  private int tidy(Session session, int trigger, long cutoff) throws SQLException {
    int newer = 0;
    for (StoredJob job : jobs.of(session, trigger)) {
      if (!job.isActive() && (++newer > KEPT_JOBS || job.endedAt() < cutoff)) {
        jobs.delete(session, job.id());
      }
    }
    return CaptureSwitch.closeGaps(session, trigger, cutoff)
        + new FigureStore(desk.dialect()).dropGoneNodes(session, trigger)
        + new HoldupStore(desk.dialect()).dropOfGoneNodes(session, trigger);
  }
}
