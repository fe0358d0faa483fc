package io.afterword.core.internal.retention;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.engine.Chores;
import io.afterword.core.internal.engine.TriggerRuntime;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.JobStore;
import io.afterword.core.internal.store.StoredJob;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;
import java.time.Clock;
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
public final class Retention {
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

  private final Stores stores;
  private final Clock clock;
  private final JobStore jobs;
  private final Deque<Ward> wards = new ArrayDeque<>();

  /** One trigger's schedule. Times are by the engine's clock, and nanos by the real one. */
  private static final class Ward {
    final TriggerRuntime runtime;
    final NotePruner notes;
    final ImageLimit images;
    long dueAt;
    long endings;
    long endedBytes;
    Set<Long> mailboxIds = Set.of();
    @Nullable Pruner round;
    long startNanos;

    Ward(TriggerRuntime runtime, Stores stores) {
      this.runtime = runtime;
      this.notes = new NotePruner(stores);
      this.images = new ImageLimit(stores, runtime.bound());
    }
  }

  public Retention(Stores stores, Clock clock, List<TriggerRuntime> runtimes) {
    this.stores = stores;
    this.clock = clock;
    this.jobs = stores.jobs();
    runtimes.forEach(runtime -> wards.add(new Ward(runtime, stores)));
  }

  public Duration turn() throws SQLException {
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
    boolean unvisited = wards.stream().anyMatch(ward -> ward.mailboxIds.isEmpty() && isDue(ward));
    return working ? WORKING : unvisited ? STARTING : IDLE;
  }

  private boolean isDue(Ward ward) {
    Set<Long> mailboxIds = Chores.mailboxesHere(ward.runtime);
    return !mailboxIds.isEmpty()
        && (Micros.now(clock) >= ward.dueAt
            || ward.runtime.endings() - ward.endings
                > ward.runtime.bound().settings().retention().runs() / 100
            || ward.runtime.endedBytes() - ward.endedBytes > ward.images.bytes() / 10
            || !ward.mailboxIds.containsAll(mailboxIds));
  }

  /** A replay reads runs, and so does the backfill of a trigger that is not repeatable. */
  private boolean needsRuns(Session session, TriggerRuntime runtime) throws SQLException {
    return runtime.bound().definition().isRepeatable()
        ? jobs.isReplaying(session, runtime.id())
        : jobs.isReading(session, runtime.id());
  }

  private void announce(Ward ward) throws SQLException {
    TriggerRuntime runtime = ward.runtime;
    long endings = runtime.endings();
    long endedBytes = runtime.endedBytes();
    long now = Micros.now(clock);
    if (!stores.database().direct(session -> needsRuns(session, runtime))) {
      Set<Long> mailboxIds = Chores.mailboxesHere(runtime);
      if (endings != ward.endings || !mailboxIds.equals(ward.mailboxIds)) {
        ward.images.refresh(mailboxIds);
      }
      ward.endings = endings;
      ward.endedBytes = endedBytes;
      ward.mailboxIds = mailboxIds;
      ward.dueAt = 0;
      ward.startNanos = System.nanoTime() + SETTLING_NANOS;
      ward.round =
          new Pruner(
              stores,
              runtime.bound().definition().mailboxIds(),
              ward.mailboxIds,
              runtime.bound().settings().retention(),
              ward.images,
              now);
    }
  }

  private void prune(Ward ward, Pruner round) throws SQLException {
    Database database = stores.database();
    if (database.direct(session -> needsRuns(session, ward.runtime))) {
      return;
    } else if (round.step()) {
      ward.round = round;
      return;
    }
    long dueAt =
        Math.min(round.nextDue(), round.began() + Math.min(HOUR, round.began() - round.cutoff()));
    if (Chores.leads(ward.runtime)) {
      Definition definition = ward.runtime.bound().definition();
      if (!ward.notes.sweep(definition)) {
        dueAt = 0;
      }
      database.direct(session -> tidy(session, ward.runtime.id(), round.cutoff()));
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
    return stores.triggers().closeGaps(session, trigger, cutoff)
        + stores.counters().dropGoneNodes(session, trigger)
        + stores.holdups().dropOfGoneNodes(session, trigger);
  }
}
