package io.afterword.core.internal.jobs;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mailbox.RunningTrigger;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.OutboxStore;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.StoredJob;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A replay or backfill. It puts changes into the outbox, from where they go the way of live ones,
 * but never more than about half a second's work, so that live changes always find room.
 *
 * <p>Counting a job's pending changes is costly. So each slice has a time of its own, and is taken
 * to have left a mailbox once a run with that time shows there. Only a standstill is counted.
 */
final class OutboxFeeder extends RunningJob {
  /** Half of the smallest window. */
  private static final int MAX_PER_MAILBOX = 1000;

  private static final int SLICES_UNDER_WAY = 2;

  /** With this many waiting for a retry, feeding more would only lengthen the queue. */
  private static final int MAX_PARKED = 10_000;

  private static final long RATE_NANOS = Duration.ofMillis(100).toNanos();
  private static final long STANDSTILL_NANOS = Duration.ofMillis(300).toNanos();
  private static final long SHORTEST_PAUSE = Duration.ofMillis(5).toNanos();
  private static final long LONGEST_PAUSE = Duration.ofMillis(250).toNanos();

  private final MailboxIds mailboxIds;

  /** For each mailbox, the sizes of its slices under way, by their times. */
  private final Map<Long, NavigableMap<Long, Integer>> underWay = new HashMap<>();

  /** What the last count found beyond those slices; it stands until changes move again. */
  private long counted;

  private long parked;
  private boolean mustCount;
  private long nextCount = System.nanoTime();
  private long lastMovement = System.nanoTime();
  private long rateSince = System.nanoTime();
  private long endedSince;
  private long perSecond;
  private long reported;

  OutboxFeeder(Stores stores, RunningTrigger runtime, StoredJob job) {
    super(stores, runtime, job);
    this.mailboxIds = definition.mailboxIds();
    this.mustCount = job.fed() > 0;
    this.reported = job.finished();
  }

  @Override
  Optional<Duration> step() throws SQLException {
    database.direct(this::look);
    long quiet = System.nanoTime() - lastMovement;
    boolean stuck = quiet > STANDSTILL_NANOS || (isExhausted() && outstanding() == 0);
    if ((mustCount || stuck) && System.nanoTime() - nextCount >= 0) {
      database.administer(this::count);
      if (isExhausted() && outstanding() + parked == 0) {
        return complete();
      }
    }
    long room = target() - outstanding();
    int slice = Math.max(1, target() / SLICES_UNDER_WAY);
    if (!isExhausted() && room >= slice && parked < MAX_PARKED) {
      return feed(slice);
    } else if (finished() > reported && !report(finished())) {
      return Optional.empty();
    }
    reported = finished();
    long pause = Math.max(quiet / 4, perSecond == 0 ? 0 : 400_000_000L * slice / perSecond);
    return Optional.of(Duration.ofNanos(Math.min(LONGEST_PAUSE, Math.max(SHORTEST_PAUSE, pause))));
  }

  private Optional<Duration> feed(int wanted) throws SQLException {
    JobSource.Slice slice = database.transaction(session -> read(session, wanted));
    reported = finished();
    for (Captured change : slice.changes()) {
      underWay
          .computeIfAbsent(mailboxIds.of(change.orderGroup()), mailboxId -> new TreeMap<>())
          .merge(change.capturedAt(), 1, Integer::sum);
    }
    lastMovement = System.nanoTime();
    return commit(
        slice, reported, session -> OutboxStore.insert(session, mailboxIds, slice.changes()));
  }

  private int target() {
    long least = Math.max(8, 2L * capacity());
    return (int)
        Math.max(least, Math.min(perSecond / 2, (long) MAX_PER_MAILBOX * mailboxIds.count()));
  }

  private long outstanding() {
    return counted
        + underWay.values().stream()
            .flatMap(slices -> slices.values().stream())
            .mapToLong(Integer::longValue)
            .sum();
  }

  private long finished() {
    return Math.max(reported, fed() - outstanding() - parked);
  }

  /** Sees which slices have reached the run table, and so how fast changes are ending. */
  private boolean look(Session session) throws SQLException {
    long before = outstanding();
    for (Map.Entry<Long, NavigableMap<Long, Integer>> slices : underWay.entrySet()) {
      if (!slices.getValue().isEmpty()) {
        long front = stores.runs().recentCapture(session, slices.getKey(), job.id());
        slices.getValue().headMap(front, true).clear();
      }
    }
    long ended = before - outstanding();
    long now = System.nanoTime();
    endedSince += ended;
    if (ended > 0) {
      lastMovement = now;
      counted = 0;
      mustCount = parked > 0;
    }
    if (now - rateSince >= RATE_NANOS) {
      perSecond = (perSecond + endedSince * 1_000_000_000L / (now - rateSince)) / 2;
      rateSince = now;
      endedSince = 0;
    }
    return ended > 0;
  }

  /** Takes no more than a tenth of the time, however large the backlog. */
  private boolean count(Session session) throws SQLException {
    long began = System.nanoTime();
    PendingChanges.Count count =
        stores.pending(mailboxIds).count(session, PendingScope.ofJob(job.id()));
    long moving = count.moving();
    parked = count.parked();
    counted = Math.max(0, moving - (outstanding() - counted));
    if (moving < outstanding() - counted) {
      underWay.clear();
      counted = moving;
    }
    mustCount = counted + parked > 0;
    long now = System.nanoTime();
    nextCount =
        now
            + Math.max(
                isExhausted() ? 2 * (now - began) : 10 * (now - began),
                Math.min(now - lastMovement, 1_000_000_000L) / 2);
    return mustCount;
  }
}
