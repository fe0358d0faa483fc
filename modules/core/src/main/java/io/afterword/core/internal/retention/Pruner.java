package io.afterword.core.internal.retention;

import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.change.MailboxState.Progress;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.HistoryExtent;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.store.StoredRun;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One round of pruning runs, attempts and journal events, in small transactions. It leaves dead
 * letters, and whatever recovery needs. Each mailbox keeps an equal share of the trigger's runs.
 */
final class Pruner {
  private static final int RUNS_AT_ONCE = 2000;
  private static final int EVENTS_AT_ONCE = 50;
  private static final long HOUR = Micros.of(Duration.ofHours(1));

  private final Stores stores;
  private final MailboxIds mailboxIds;
  private final Deque<Long> remaining;
  private final long began;
  private final long age;
  private final long share;
  private final ImageLimit images;
  private final Map<Long, Long> reached = new HashMap<>();
  private boolean surveyed;
  private long nextDue;
  private long keptAbove;
  private long searchNanos;

  Pruner(Stores stores, BoundTrigger<?> bound, Set<Long> here, ImageLimit images, long began) {
    TriggerSettings.Retention retention = bound.settings().retention();
    this.images = images;
    this.stores = stores;
    this.mailboxIds = bound.definition().mailboxIds();
    this.remaining = new ArrayDeque<>(here);
    this.began = began;
    this.age = Micros.of(retention.age());
    this.share = Math.max(1, retention.runs() / mailboxIds.count());
    this.nextDue = began + Math.min(HOUR, age);
  }

  long cutoff() {
    return began - age;
  }

  /** When the oldest run that was left comes of age, and in an hour at the latest. */
  long nextDue() {
    return nextDue;
  }

  /** How long it took to go through the pending changes. */
  long searchNanos() {
    return searchNanos;
  }

  /** Does a little, and tells whether there is more to do. */
  boolean step() throws SQLException {
    Database database = stores.database();
    if (!images.isMeasured()) {
      database.direct(images::measure);
    } else if (!surveyed) {
      surveyed = true;
      remaining.retainAll(database.direct(this::survey));
    } else {
      long mailboxId = remaining.remove();
      if (database.transaction(
          session -> pruneRuns(session, mailboxId) || pruneJournal(session, mailboxId))) {
        remaining.add(mailboxId);
      }
    }
    return !remaining.isEmpty();
  }

  /** The mailboxes that may have anything to prune. */
  private List<Long> survey(Session session) throws SQLException {
    List<Long> worthwhile = new ArrayList<>();
    for (HistoryExtent extent : HistoryExtent.read(session, mailboxIds)) {
      if (remaining.contains(extent.mailboxId()) && isWorthwhile(session, extent)) {
        worthwhile.add(extent.mailboxId());
      }
    }
    return worthwhile;
  }

  /** It looks at many of the first runs, since the very first may have ended late. */
  private boolean isWorthwhile(Session session, HistoryExtent extent) throws SQLException {
    long mailboxId = extent.mailboxId();
    boolean tooManyBytes = extent.firstEvent() < images.firstKeptEvent(mailboxId);
    List<StoredRun> first =
        extent.hasRuns()
            ? stores.runs().prunable(session, mailboxId, 0, Long.MAX_VALUE, RUNS_AT_ONCE)
            : List.of();
    if (first.isEmpty()) {
      return tooManyBytes || extent.hasSeveralEvents();
    }
    long endedAt = first.stream().mapToLong(StoredRun::endedAt).min().orElseThrow();
    long outboxId = first.stream().mapToLong(StoredRun::outboxId).min().orElseThrow();
    long firstSeq = first.get(0).seq();
    long lastSeq = stores.runs().lastSeq(session, mailboxId);
    boolean tooOld = endedAt < cutoff();
    if (lastSeq >= extent.firstOpenSeq() && (tooOld || lastSeq - firstSeq >= share)) {
      // Runs that should go have yet to settle, and nothing will announce that they have.
      nextDue = 0;
    }
    if (tooManyBytes
        || tooOld
        || extent.firstOpenSeq() - firstSeq > share
        || images.removesRun(mailboxId, first.get(0).event(), outboxId)) {
      return true;
    }
    nextDue = Math.min(nextDue, endedAt + age + 1);
    return false;
  }

  private boolean pruneRuns(Session session, long mailboxId) throws SQLException {
    long firstOpen = stores.mailboxes().progress(session, mailboxId).firstOpenSeq();
    long after = reached.getOrDefault(mailboxId, 0L);
    List<StoredRun> going = new ArrayList<>();
    for (StoredRun run :
        stores.runs().prunable(session, mailboxId, after, firstOpen, RUNS_AT_ONCE)) {
      boolean surplus =
          run.seq() < firstOpen - share
              || images.removesRun(mailboxId, run.event(), run.outboxId());
      if (run.endedAt() >= cutoff() && !(surplus && run.endedAt() <= began)) {
        nextDue = Math.min(nextDue, run.endedAt() + age + 1);
      } else if (run.outboxId() <= keptAbove(session)) {
        going.add(run);
      }
    }
    if (going.isEmpty()) {
      return false;
    }
    stores.runs().prune(session, mailboxId, going);
    reached.put(mailboxId, going.get(going.size() - 1).seq());
    return true;
  }

  /** A recheck that missed its successor's run would call the handler again, under another key. */
  private long keptAbove(Session session) throws SQLException {
    if (keptAbove == 0) {
      long start = System.nanoTime();
      keptAbove = new PendingChanges(stores, mailboxIds).lowestRechecked(session);
      searchNanos = System.nanoTime() - start;
    }
    return keptAbove;
  }

  /**
   * Events stay while a run or a young parked change refers to them, within the limit in bytes. The
   * snapshot's own event stays too, since the journal takes its next number from the highest.
   */
  private boolean pruneJournal(Session session, long mailboxId) throws SQLException {
    Progress progress = stores.mailboxes().progress(session, mailboxId);
    long recoveryFrom =
        Math.min(progress.firstOpenEvent(), stores.journal().latestSnapshot(session, mailboxId));
    long youngFrom = progress.firstOpenSeq() - share;
    Optional<Long> parked = stores.waiting().firstEvent(session, mailboxId, youngFrom, cutoff());
    long keepFrom = Math.min(recoveryFrom, parked.orElse(recoveryFrom));
    for (StoredRun first : stores.runs().prunable(session, mailboxId, 0, Long.MAX_VALUE, 1)) {
      keepFrom = Math.min(keepFrom, first.event());
    }
    keepFrom = Math.max(keepFrom, Math.min(recoveryFrom, images.firstKeptEvent(mailboxId)));
    if (recoveryFrom < images.firstKeptEvent(mailboxId)) {
      nextDue = 0; // Events that should go have yet to settle.
    }
    return stores.journal().prune(session, mailboxId, keepFrom, EVENTS_AT_ONCE) == EVENTS_AT_ONCE;
  }
}
