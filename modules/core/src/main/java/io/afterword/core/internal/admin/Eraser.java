package io.afterword.core.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.MailboxEvent.Accepted;
import io.afterword.core.internal.change.StoredFormat;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.Backlog;
import io.afterword.core.internal.store.HoldupStore;
import io.afterword.core.internal.store.ImageDecoder;
import io.afterword.core.internal.store.JobStore;
import io.afterword.core.internal.store.OutboxStore;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.StoredJob;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.operations.Erasure;
import io.afterword.core.operations.Job;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Forgets one row for one trigger. Changes lose their images but keep their place in the journal,
 * and runs lose their key and summary but stay, since recovery counts on both.
 */
final class Eraser {
  private static final int CHUNK = 500;
  private static final int IMAGES_AT_ONCE = 32;

  private final Desk desk;
  private final Stores stores;
  private final Declaration declaration;
  private final RowRef rowRef;
  private final Set<String> spellings;
  private final long began;
  private final long until;
  private final long lastLargeChange;
  private final Map<Long, Long> firstOpenEvents = new HashMap<>();

  /** Whether a mailbox may have in memory what this pass has removed. */
  private boolean disturbed;

  Eraser(Desk desk, Declaration declaration, RowRef rowRef) {
    this.desk = desk;
    this.stores = desk.stores();
    this.declaration = declaration;
    this.rowRef = rowRef;
    this.spellings = new HashSet<>(rowRef.spellings());
    this.began = desk.read(desk::databaseNow);
    this.until =
        desk.administer(
            session ->
                Math.max(
                    new Backlog(stores).endOfCaptures(session, declaration.mailboxIds()),
                    stores
                        .runs()
                        .latestCapture(session, declaration.mailboxIds(), rowRef.spellings())));
    this.lastLargeChange =
        desk.read(session -> stores.values().last(session, declaration.mailboxIds().trigger()));
  }

  Erasure erase() {
    cancelJobs();
    Discarder discarder = new Discarder(desk, declaration);
    PendingScope scope = rowRef.scope(declaration, until, true);
    learnSpellings(scope);
    spellings.addAll(new KeySpellings(desk, declaration).of(rowRef));
    do {
      disturbed = discarder.pass(scope);
      for (long mailboxId : declaration.mailboxIds().all()) {
        inOutbox(mailboxId);
        inJournal(mailboxId);
        inWaiting(mailboxId);
      }
      if (disturbed) {
        discarder.restartMailboxes();
      }
    } while (disturbed);
    long runs = inRuns();
    desk.administer(this::inNotes);
    return new Erasure(
        List.of(declaration.name()),
        List.of(),
        Math.max(runs, discarder.count()),
        discarder.count());
  }

  /**
   * Makes the replays that ran beside {@link #erase} drop what they have read. If there were any,
   * they may have copied the row, so it must be erased once more.
   */
  boolean interruptReplays() {
    JobStore jobs = new JobStore(desk.dialect());
    return desk.transaction(
        session -> jobs.interruptReplays(session, declaration.mailboxIds().trigger(), began));
  }

  /** A dead letter may be all that is left to say how a deleted row spelled its key. */
  private void learnSpellings(PendingScope scope) {
    desk.read(
        session -> {
          new Backlog(stores)
              .eachParked(
                  session,
                  scope,
                  page -> {
                    page.stream()
                        .map(Parked::rowKey)
                        .filter(key -> !key.isEmpty())
                        .forEach(spellings::add);
                    return true;
                  });
          return true;
        });
  }

  /** A replay of this row alone names its key. */
  private void cancelJobs() {
    JobStore jobs = new JobStore(desk.dialect());
    for (StoredJob job :
        desk.read(session -> jobs.of(session, declaration.mailboxIds().trigger()))) {
      if (job.kind() == Job.Kind.REPLAY
          && !Collections.disjoint(job.selection().keys(), spellings)) {
        new JdbcJobs(desk).cancel(job.id());
        desk.administer(session -> jobs.delete(session, job.id()));
      }
    }
  }

  /** A change that moved the row to another key stays pending, without its old image. */
  private void inOutbox(long mailboxId) {
    String sql =
        OutboxStore.SELECT
            + "%s WHERE lane = ? AND id > ? AND %s AND old_image IS NOT NULL ORDER BY lane, id LIMIT ?"
                .formatted(
                    new Backlog(stores).outbox(),
                    declaration.orderBy().isBlank() ? "follows = " + rowRef.hash() : "TRUE");
    desk.administer(
        session -> {
          List<Captured> page =
              session.query(sql, OutboxStore::change, mailboxId, 0, IMAGES_AT_ONCE);
          while (!page.isEmpty()) {
            for (Captured change : page) {
              if (movedAway(session, change)) {
                disturbed = true;
                session.update(
                    "UPDATE afterword_outbox SET old_image = NULL WHERE lane = ? AND id = ?",
                    mailboxId,
                    change.outboxId());
              }
            }
            long after = page.get(page.size() - 1).outboxId();
            page = session.query(sql, OutboxStore::change, mailboxId, after, IMAGES_AT_ONCE);
          }
          return true;
        });
  }

  /** The first pass reads the whole journal, since no index knows every event with the row. */
  private void inJournal(long mailboxId) {
    long firstOpen =
        desk.read(session -> stores.mailboxes().progress(session, mailboxId)).firstOpenEvent();
    long from = requireNonNullElse(firstOpenEvents.put(mailboxId, firstOpen), 0L);
    List<Long> numbers = new ArrayList<>();
    desk.read(
        session -> {
          stores
              .journal()
              .scan(
                  session,
                  mailboxId,
                  from,
                  (number, event) -> {
                    if (event instanceof Accepted accepted
                        && erased(session, accepted).isPresent()) {
                      numbers.add(number);
                    }
                  });
          return numbers;
        });
    for (long number : numbers) {
      disturbed |= number >= firstOpen;
      desk.inMailbox(mailboxId, session -> rewrite(session, mailboxId, number));
    }
  }

  private boolean rewrite(Session session, long mailboxId, long number) throws SQLException {
    Optional<Accepted> erased =
        stores.journal().event(session, mailboxId, number).orElse(null) instanceof Accepted accepted
            ? erased(session, accepted)
            : Optional.empty();
    if (erased.isPresent()) {
      session.update(
          "UPDATE afterword_journal SET event_payload = ? WHERE persistence_id = ? AND sequence_number = ?",
          StoredFormat.write(erased.get()),
          MailboxIds.persistenceId(mailboxId),
          number);
    }
    return erased.isPresent();
  }

  private void inWaiting(long mailboxId) {
    PendingScope all =
        new PendingScope(List.of(mailboxId), "TRUE", "captured_at <= " + until, change -> true);
    desk.administer(
        session -> {
          new Backlog(stores)
              .eachParked(
                  session,
                  all,
                  page -> {
                    for (Parked parked : page) {
                      if (movedAway(session, parked.change())) {
                        disturbed = true;
                        session.update(
                            "UPDATE afterword_waiting SET captured = ? WHERE lane = ? AND seq = ?",
                            StoredFormat.write(
                                parked.change().withImages(null, parked.change().newImage())),
                            mailboxId,
                            parked.seq());
                      }
                    }
                    return true;
                  });
          return true;
        });
  }

  private long inRuns() {
    String sql =
        """
        SELECT lane, seq FROM %s WHERE row_key = ? AND lane BETWEEN ? AND ? AND captured_at <= ?
        AND (row_key <> '' OR summary IS NOT NULL) LIMIT ?
        """
            .formatted(desk.dialect().indexed("afterword_run", "afterword_run_key"));
    MailboxIds mailboxIds = declaration.mailboxIds();
    long total = 0;
    for (String key : spellings) {
      int erased;
      do {
        erased =
            desk.transaction(
                session -> {
                  List<List<Long>> runs =
                      session.query(
                          sql,
                          row -> List.of(row.getLong(1), row.getLong(2)),
                          key,
                          mailboxIds.first(),
                          mailboxIds.last(),
                          until,
                          CHUNK);
                  session.updateEach(
                      "DELETE FROM afterword_attempt WHERE lane = ? AND seq = ?", runs);
                  session.updateEach(
                      "UPDATE afterword_run SET row_key = '', summary = NULL, written = NULL WHERE lane = ? AND seq = ?",
                      runs);
                  return runs.size();
                });
        total += erased;
      } while (erased == CHUNK);
    }
    return total;
  }

  /** Notes say which key a row moved to; dry runs, large changes and errors hold its values. */
  private boolean inNotes(Session session) throws SQLException {
    int trigger = declaration.mailboxIds().trigger();
    new HoldupStore(desk.dialect()).dropOfGoneNodes(session, trigger);
    stores.notes().forget(session, trigger, rowRef.hash());
    stores.values().forget(session, trigger, rowRef.hash(), lastLargeChange);
    for (String key : spellings) {
      session.updateEach(
          "DELETE FROM afterword_difference WHERE job = ? AND seq = ?",
          session.query(
              "SELECT job, seq FROM afterword_difference WHERE row_key = ? AND job IN (SELECT id FROM afterword_job WHERE trigger_id = ?)",
              row -> List.of(row.getLong(1), row.getLong(2)),
              key,
              trigger));
    }
    return true;
  }

  /** The event without the row's images; empty if it has none. */
  private Optional<Accepted> erased(Session session, Accepted event) throws SQLException {
    List<Captured> changes = new ArrayList<>(event.changes());
    boolean changed = false;
    for (int i = 0; i < changes.size(); i++) {
      Captured change = changes.get(i);
      if (change.keyHash() == rowRef.hash()
          && change.capturedAt() <= until
          && (change.oldRow() != null || change.newImage() != null)) {
        RowKey key = ImageDecoder.keyOrUnknown(session, stores.layouts(), change, change.image());
        if (!key.equals(RowKey.UNKNOWN)) {
          spellings.add(key.text());
        }
        changes.set(i, change.withImages(null, null));
        changed = true;
      } else if (movedAway(session, change)) {
        changes.set(i, change.withImages(null, change.newImage()));
        changed = true;
      }
    }
    return changed
        ? Optional.of(new Accepted(event.firstSeq(), event.skew(), changes))
        : Optional.empty();
  }

  private boolean movedAway(Session session, Captured change) throws SQLException {
    return change.oldRow() != null
        && change.keyHash() != rowRef.hash()
        && change.capturedAt() <= until
        && (change.follows() == rowRef.hash()
            || (!declaration.orderBy().isBlank()
                && spellings.contains(
                    ImageDecoder.keyOrUnknown(session, stores.layouts(), change, change.oldRow())
                        .text())));
  }
}
