package io.afterword.core.internal.retention;

import static java.util.stream.Collectors.joining;

import io.afterword.core.RunStatus;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.change.MailboxState.Progress;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One round of pruning runs, attempts and journal events, in small transactions. It leaves dead
 * letters, and whatever recovery needs. Each mailbox keeps an equal share of the trigger's runs.
 */
final class Pruner {
  private static final int RUNS_AT_ONCE = 2000;
  private static final int EVENTS_AT_ONCE = 50;
  private static final long HOUR = Micros.of(Duration.ofHours(1));
  private static final String NOT_DEAD = "status <> " + Codes.of(RunStatus.DEAD);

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

  private record Old(long seq, long event, long outboxId, long capturedAt, long endedAt) {}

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

  /** Does a little, and tells whether there is more to do. */
  boolean step() throws SQLException {
    if (!images.isMeasured()) {
      stores.database().direct(images::measure);
    } else if (!surveyed) {
      surveyed = true;
      remaining.retainAll(stores.database().direct(this::survey));
    } else {
      long mailboxId = remaining.remove();
      if (stores
          .database()
          .transaction(
              session -> pruneRuns(session, mailboxId) || pruneJournal(session, mailboxId))) {
        remaining.add(mailboxId);
      }
    }
    return !remaining.isEmpty();
  }

  /**
   * The mailboxes that may have anything to prune, in one query. The first run may have ended late.
   */
  private List<Long> survey(Session session) throws SQLException {
    String each =
        """
        (SELECT m.lane, p.first_open_seq, r.seq, r.ended_at,
           (SELECT COUNT(*) FROM (SELECT 1 one FROM afterword_journal WHERE persistence_id = '%2$s' LIMIT 2) j),
           (SELECT seq FROM afterword_run WHERE lane = %1$s ORDER BY lane DESC, seq DESC LIMIT 1),
          (SELECT MIN(sequence_number) FROM afterword_journal WHERE persistence_id = '%2$s'), r.event, r.outbox_id
         FROM afterword_mailbox m LEFT JOIN afterword_progress p ON p.lane = m.lane LEFT JOIN (
           SELECT MIN(seq) seq, MIN(ended_at) ended_at, MIN(event) event, MIN(outbox_id) outbox_id FROM (
             SELECT seq, ended_at, event, outbox_id FROM afterword_run WHERE lane = %1$s AND %3$s ORDER BY lane, seq LIMIT %4$s) f
         ) r ON TRUE WHERE m.lane = %1$s)
        """;
    List<Long> worthwhile = new ArrayList<>();
    for (long[] mailboxId :
        session.query(
            mailboxIds.all().stream()
                .map(
                    mailboxId ->
                        each.formatted(
                            mailboxId, MailboxIds.persistenceId(mailboxId), NOT_DEAD, RUNS_AT_ONCE))
                .collect(joining(" UNION ALL ")),
            row ->
                new long[] {
                  row.getLong(1),
                  row.getLong(2),
                  row.getLong(3),
                  row.getLong(4),
                  row.getLong(5),
                  row.getLong(6),
                  row.getLong(7),
                  row.getLong(8),
                  row.getLong(9)
                })) {
      boolean hasRuns = mailboxId[2] != 0;
      if (hasRuns
          && mailboxId[5] >= mailboxId[1]
          && (mailboxId[3] < cutoff() || mailboxId[5] - mailboxId[2] >= share)) {
        // Runs that should go have yet to settle, and nothing will announce that they have.
        nextDue = 0;
      }
      boolean tooLarge =
          mailboxId[6] < images.firstKeptEvent(mailboxId[0])
              || (hasRuns && images.removesRun(mailboxId[0], mailboxId[7], mailboxId[8]));
      if (tooLarge
          || (hasRuns
              ? mailboxId[3] < cutoff() || mailboxId[1] - mailboxId[2] > share
              : mailboxId[4] > 1)) {
        worthwhile.add(mailboxId[0]);
      } else if (hasRuns) {
        nextDue = Math.min(nextDue, mailboxId[3] + age + 1);
      }
    }
    return worthwhile;
  }

  private boolean pruneRuns(Session session, long mailboxId) throws SQLException {
    long firstOpen = stores.mailboxes().progress(session, mailboxId).firstOpenSeq();
    List<Old> oldest =
        session.query(
            """
            SELECT seq, event, outbox_id, captured_at, ended_at FROM afterword_run
            WHERE lane = ? AND seq > ? AND seq < ? AND %s ORDER BY lane, seq LIMIT ?
            """
                .formatted(NOT_DEAD),
            row ->
                new Old(
                    row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getLong(5)),
            mailboxId,
            reached.getOrDefault(mailboxId, 0L),
            firstOpen,
            RUNS_AT_ONCE);
    List<Old> going = new ArrayList<>();
    for (Old run : oldest) {
      boolean surplus =
          run.seq() < firstOpen - share
              || images.removesRun(mailboxId, run.event(), run.outboxId());
      if (run.endedAt() < cutoff() || (surplus && run.endedAt() <= began)) {
        going.add(run);
      } else {
        nextDue = Math.min(nextDue, run.endedAt() + age + 1);
      }
    }
    if (going.isEmpty()) {
      return false;
    }
    List<Long> seqs = going.stream().map(Old::seq).toList();
    stores.dialect().deleteByIds(session, "afterword_run", mailboxId, "seq", seqs, "TRUE");
    stores.dialect().deleteByIds(session, "afterword_attempt", mailboxId, "seq", seqs, "TRUE");
    long before = stores.runs().prunedUntil(session, mailboxId);
    session.update(
        stores.dialect().upsert() + " afterword_pruned VALUES (?, ?)",
        mailboxId,
        going.stream().mapToLong(Old::capturedAt).reduce(before, Math::max));
    reached.put(mailboxId, seqs.get(seqs.size() - 1));
    return true;
  }

  /**
   * Events stay while a run or a young parked change refers to them, within the limit in bytes. The
   * snapshot's own event stays too, since the journal takes its next number from the highest.
   */
  private boolean pruneJournal(Session session, long mailboxId) throws SQLException {
    Progress progress = stores.mailboxes().progress(session, mailboxId);
    long recoveryFrom =
        Math.min(progress.firstOpenEvent(), stores.journal().latestSnapshot(session, mailboxId));
    long keepFrom = recoveryFrom;
    for (String rows :
        List.of(
            "afterword_waiting WHERE lane = ? AND seq >= %s AND arrived_at >= %s"
                .formatted(progress.firstOpenSeq() - share, cutoff()),
            "afterword_run WHERE lane = ? AND " + NOT_DEAD)) {
      for (long event :
          session.numbers("SELECT event FROM " + rows + " ORDER BY lane, seq LIMIT 1", mailboxId)) {
        keepFrom = Math.min(keepFrom, event);
      }
    }
    keepFrom = Math.max(keepFrom, Math.min(recoveryFrom, images.firstKeptEvent(mailboxId)));
    if (recoveryFrom < images.firstKeptEvent(mailboxId)) {
      nextDue = 0; // Events that should go have yet to settle.
    }
    String id = MailboxIds.persistenceId(mailboxId);
    List<Long> numbers =
        session.numbers(
            """
            SELECT sequence_number FROM afterword_journal WHERE persistence_id = ? AND sequence_number < ?
            ORDER BY persistence_id, sequence_number LIMIT ?
            """,
            id,
            keepFrom,
            EVENTS_AT_ONCE);
    session.updateEach(
        "DELETE FROM afterword_journal WHERE persistence_id = ? AND sequence_number = ?",
        numbers.stream().map(number -> List.of(id, number)).toList());
    return numbers.size() == EVENTS_AT_ONCE;
  }
}
