package io.afterword.core.internal.retention;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mailbox.RunningTrigger;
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

  /**
   * A round prunes only runs that had ended this long before, with the database in reach. By then
   * their batches have settled, and a write-back that was unsure of its commit has found its run.
   */
  private static final long SETTLING_NANOS = Duration.ofSeconds(3).toNanos();

  private static final int KEPT_JOBS = 100;

  private final Stores stores;
  private final Clock clock;
  private final Deque<Rounds> triggers = new ArrayDeque<>();

  public Retention(Stores stores, Clock clock, List<? extends RunningTrigger> running) {
    this.stores = stores;
    this.clock = clock;
    running.forEach(trigger -> triggers.add(new Rounds(trigger)));
  }

  public Duration turn() throws SQLException {
    for (int i = 0; i < triggers.size(); i++) {
      Rounds next = triggers.removeFirst();
      triggers.addLast(next);
      if (next.round == null && next.isDue()) {
        next.plan();
        break;
      } else if (next.hasBegun()) {
        next.prune();
        return WORKING;
      }
    }
    boolean unvisited =
        triggers.stream().anyMatch(each -> each.mailboxIds.isEmpty() && each.isDue());
    return triggers.stream().anyMatch(Rounds::hasBegun) ? WORKING : unvisited ? STARTING : IDLE;
  }

  private void tidy(Session session, int trigger, long cutoff) throws SQLException {
    int newer = 0;
    for (StoredJob job : stores.jobs().of(session, trigger)) {
      if (!job.isActive() && (++newer > KEPT_JOBS || job.endedAt() < cutoff)) {
        stores.jobs().delete(session, job.id());
      }
    }
    stores.triggers().closeGaps(session, trigger, cutoff);
    stores.counters().dropGoneNodes(session, trigger);
    stores.holdups().dropOfGoneNodes(session, trigger);
  }

  /** One trigger's rounds. Times are by the engine's clock, and nanos by the real one. */
  private final class Rounds {
    private final RunningTrigger trigger;
    private final NotePruner notes = new NotePruner(stores);
    private final ImageLimit images;
    private long dueAt;
    private long endings;
    private long endedBytes;
    private Set<Long> mailboxIds = Set.of();
    private @Nullable Pruner round;
    private long startNanos;
    private long searchNanos;

    Rounds(RunningTrigger trigger) {
      this.trigger = trigger;
      this.images = new ImageLimit(stores, trigger.bound());
    }

    boolean isDue() {
      Set<Long> here = trigger.mailboxesHere();
      return !here.isEmpty()
          && (Micros.now(clock) >= dueAt
              || trigger.tally().endings().sum() - endings
                  > trigger.bound().settings().retention().runs() / 100
              || trigger.tally().endedBytes().sum() - endedBytes > images.bytes() / 10
              || !mailboxIds.containsAll(here));
    }

    boolean hasBegun() {
      return round != null && System.nanoTime() - startNanos >= 0;
    }

    void plan() throws SQLException {
      long endingsNow = trigger.tally().endings().sum();
      long bytesNow = trigger.tally().endedBytes().sum();
      long now = Micros.now(clock);
      if (!stores.database().direct(this::needsRuns)) {
        Set<Long> here = trigger.mailboxesHere();
        if (endingsNow != endings || !here.equals(mailboxIds)) {
          images.refresh(here);
        }
        endings = endingsNow;
        endedBytes = bytesNow;
        mailboxIds = here;
        dueAt = 0;
        startNanos =
            System.nanoTime() + Math.max(SETTLING_NANOS, NotePruner.TIME_PER_SWEEP * searchNanos);
        round = new Pruner(stores, trigger.bound(), here, images, now);
      }
    }

    /** After an error the round is over, so that the next one has its time for settling. */
    void prune() throws SQLException {
      Pruner current = requireNonNull(round);
      round = null;
      if (stores.database().direct(this::needsRuns)) {
        return;
      } else if (current.step()) {
        round = current;
        return;
      }
      long next = current.nextDue();
      searchNanos = current.searchNanos();
      if (trigger.leads()) {
        if (!notes.sweep(trigger.definition())) {
          next = 0;
        }
        stores.database().runDirect(session -> tidy(session, trigger.id(), current.cutoff()));
        long kept = trigger.bound().settings().retention().runs();
        stores
            .database()
            .runDirect(
                session ->
                    stores.references().pruneEarly(session, trigger.id(), current.cutoff(), kept));
      }
      dueAt = next;
    }

    /** A replay reads runs, and so does the backfill of a trigger that is not repeatable. */
    private boolean needsRuns(Session session) throws SQLException {
      return trigger.definition().isRepeatable()
          ? stores.jobs().isReplaying(session, trigger.id())
          : stores.jobs().isReading(session, trigger.id());
    }
  }
}
