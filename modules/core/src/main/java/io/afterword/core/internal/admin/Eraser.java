package io.afterword.core.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.MailboxEvent.Accepted;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.AlertStore;
import io.afterword.core.internal.store.JournalStore;
import io.afterword.core.internal.store.OutboxStore;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.StoredJob;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.WaitingStore;
import io.afterword.core.operations.Erasure;
import io.afterword.core.operations.Job;
import java.sql.SQLException;
import java.text.Collator;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;

/**
 * Forgets one row for one trigger. Changes lose their images but keep their place in the journal,
 * and runs lose their key and summary but stay, since recovery counts on both.
 */
final class Eraser implements PendingChanges.Editor {
  private static final int CHUNK = 500;
  private static final int IMAGES_AT_ONCE = 32;
  private static final int KEYS_AT_ONCE = 10_000;

  private final Stores stores;
  private final Sessions sessions;
  private final InstalledTrigger trigger;
  private final Clock clock;
  private final RowRef rowRef;
  private final Set<String> spellings;
  private final long began;
  private final long until;
  private final long lastLargeChange;
  private final Map<Long, Long> firstOpenEvents = new HashMap<>();

  /** Whether a mailbox may have in memory what this pass has removed. */
  private boolean disturbed;

  /** The row's hashes from before its key's type or collation was altered. */
  private final Set<Long> otherHashes = new HashSet<>();

  Eraser(InstalledTrigger trigger, RowRef rowRef, Clock clock) {
    this.stores = trigger.stores();
    this.sessions = trigger.sessions();
    this.trigger = trigger;
    this.clock = clock;
    this.rowRef = rowRef;
    this.spellings = new HashSet<>(rowRef.spellings());
    this.began = sessions.read(stores::now);
    this.until =
        sessions.administer(
            session ->
                Math.max(
                    trigger.pending().endOfCaptures(session),
                    stores.rowRuns(trigger.mailboxIds()).latestCapture(session, spellings)));
    this.lastLargeChange = sessions.read(session -> stores.values().last(session, trigger.id()));
  }

  /** One erasure for each hash that the row has had. */
  List<Erasure> erase() {
    if (sessions.read(trigger.pending()::hasOldHashesInOutbox)) {
      throw new AfterwordException(
          "Trigger %s has yet to read changes from before its table's key was altered; run an engine until it has, and repeat this"
              .formatted(trigger.name()));
    }
    List<Erasure> erasures = new ArrayList<>(List.of(eraseByHash()));
    for (long hash : otherHashes) {
      RowRef former = new RowRef(rowRef.key(), hash, spellings, rowRef.current());
      erasures.add(new Eraser(trigger, former, clock).eraseByHash());
    }
    return erasures;
  }

  private Erasure eraseByHash() {
    cancelJobs();
    Discarder discarder = new Discarder(trigger, clock);
    PendingScope allRows = PendingScope.withDeadUntil(until);
    PendingScope scope = allRows.ofRow(trigger.declaration(), rowRef.hash());
    learnSpellings(scope);
    learnSpellingsFromRuns(scope);
    do {
      disturbed = discarder.pass(scope);
      trigger.pending().edit(allRows, this);
      if (disturbed) {
        discarder.restartMailboxes();
      }
    } while (disturbed);
    long runs = inRuns();
    sessions.perform(this::inNotes);
    return new Erasure(
        List.of(trigger.name()), List.of(), Math.max(runs, discarder.count()), discarder.count());
  }

  /**
   * Makes the replays that ran beside {@link #erase} drop what they have read. If there were any,
   * they may have copied the row, so it must be erased once more.
   */
  boolean interruptReplays() {
    return sessions.transaction(
        session -> stores.jobs().interruptReplays(session, trigger.id(), began));
  }

  /** A dead letter may be all that is left to say how a deleted row spelled its key. */
  private void learnSpellings(PendingScope scope) {
    PendingChanges.Visitor learn =
        page ->
            page.stream().map(Parked::rowKey).filter(key -> !key.isEmpty()).forEach(spellings::add);
    sessions.read(session -> trigger.pending().eachParked(session, scope, learn));
  }

  /** Finds how runs spell the key when the journal, which has the key's hash, has lost them. */
  private void learnSpellingsFromRuns(PendingScope scope) {
    if (trigger.fittingPart().table().key().stream().noneMatch(c -> c.kind() == ColumnKind.TEXT)) {
      return;
    }
    // It ignores letter case, accents and spaces. The database has the last word.
    Collator lenient = Collator.getInstance(Locale.ROOT);
    lenient.setStrength(Collator.PRIMARY);
    String wanted = rowRef.key().text().toLowerCase(Locale.ROOT);
    Set<String> alike = new HashSet<>();
    for (long mailboxId : scope.among(trigger.mailboxIds())) {
      NavigableMap<Long, String> page = keysAfter(mailboxId, 0);
      for (; !page.isEmpty(); page = keysAfter(mailboxId, page.lastKey())) {
        page.values().stream()
            .filter(key -> lenient.equals(key.toLowerCase(Locale.ROOT), wanted))
            .forEach(alike::add);
      }
    }
    alike.removeIf(key -> RowRef.find(trigger, List.of(key)).hash() != rowRef.hash());
    spellings.addAll(alike);
  }

  private NavigableMap<Long, String> keysAfter(long mailboxId, long seq) {
    return sessions.administer(
        session -> stores.runs().keysWithoutEvent(session, mailboxId, seq, KEYS_AT_ONCE));
  }

  /** A replay of this row alone names its key. */
  private void cancelJobs() {
    for (StoredJob job : sessions.read(session -> stores.jobs().of(session, trigger.id()))) {
      if (job.kind() == Job.Kind.REPLAY
          && !Collections.disjoint(job.selection().keys(), spellings)) {
        new JdbcJobs(stores, sessions, clock).cancel(job.id());
        sessions.administer(session -> stores.jobs().delete(session, job.id()));
      }
    }
  }

  /** A change that moved the row to another key stays pending, without its old image. */
  @Override
  public void inOutbox(long mailboxId, PendingScope scope) {
    OutboxStore outbox = stores.outbox();
    Long follows = trigger.declaration().orderBy().isBlank() ? rowRef.hash() : null;
    sessions.perform(
        session -> {
          long after = 0;
          List<Captured> page;
          do {
            page = outbox.withOldImage(session, mailboxId, follows, after, IMAGES_AT_ONCE);
            for (Captured change : page) {
              after = change.outboxId();
              if (movedAway(session, change)) {
                disturbed = true;
                outbox.dropOldImage(session, mailboxId, change.outboxId());
              }
            }
          } while (!page.isEmpty());
        });
  }

  /** The first pass reads the whole journal, since no index knows every event with the row. */
  @Override
  public void inJournal(long mailboxId, PendingScope scope) {
    long firstOpen =
        sessions.read(session -> stores.mailboxes().progress(session, mailboxId)).firstOpenEvent();
    long from = requireNonNullElse(firstOpenEvents.put(mailboxId, firstOpen), 0L);
    List<Long> numbers = new ArrayList<>();
    sessions.read(
        session -> {
          JournalStore.Visitor collect =
              (number, event) -> {
                if (event instanceof Accepted accepted && erased(session, accepted).isPresent()) {
                  numbers.add(number);
                }
              };
          stores.journal().scan(session, mailboxId, from, collect);
          return numbers;
        });
    for (long number : numbers) {
      disturbed |= number >= firstOpen;
      sessions.inMailbox(mailboxId, session -> rewrite(session, mailboxId, number));
    }
  }

  private boolean rewrite(Session session, long mailboxId, long number) throws SQLException {
    Optional<Accepted> erased =
        stores.journal().event(session, mailboxId, number).orElse(null) instanceof Accepted accepted
            ? erased(session, accepted)
            : Optional.empty();
    if (erased.isPresent()) {
      stores.journal().replace(session, mailboxId, number, erased.get());
    }
    return erased.isPresent();
  }

  @Override
  public void inWaiting(long mailboxId, PendingScope scope) {
    WaitingStore waiting = stores.waiting();
    sessions.perform(
        session -> {
          long after = 0;
          List<Parked> page;
          do {
            page = waiting.page(session, mailboxId, scope, after);
            for (Parked row : page) {
              after = row.seq();
              learnHash(session, row.change());
              if (movedAway(session, row.change())) {
                disturbed = true;
                waiting.replaceChange(
                    session, row, row.change().withImages(null, row.change().newImage()));
              }
            }
          } while (!page.isEmpty());
        });
  }

  private long inRuns() {
    long total = 0;
    for (String key : spellings) {
      int erased;
      do {
        erased =
            sessions.transaction(
                session -> stores.rowRuns(trigger.mailboxIds()).forget(session, key, until, CHUNK));
        total += erased;
      } while (erased > 0);
    }
    return total;
  }

  /** Notes say which key a row moved to; dry runs, large changes and errors hold its values. */
  private void inNotes(Session session) throws SQLException {
    stores.holdups().dropOfGoneNodes(session, trigger.id());
    stores.notes().forget(session, trigger.id(), rowRef.hash());
    stores.values().forget(session, trigger.id(), rowRef.hash(), lastLargeChange);
    for (String key : spellings) {
      stores.jobs().forget(session, trigger.id(), key);
      new AlertStore(trigger.mailboxIds()).forget(session, key);
    }
  }

  /** The event without the row's images; empty if it has none. */
  private Optional<Accepted> erased(Session session, Accepted event) throws SQLException {
    List<Captured> changes = new ArrayList<>(event.changes());
    boolean changed = false;
    for (int i = 0; i < changes.size(); i++) {
      Captured change = changes.get(i);
      learnHash(session, change);
      if (change.keyHash() == rowRef.hash()
          && change.capturedAt() <= until
          && (change.oldRow() != null || change.newImage() != null)) {
        RowKey key = stores.layouts().key(session, change, change.image());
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

  private void learnHash(Session session, Captured change) throws SQLException {
    // Changes whose key could not be hashed all have 0, whatever their row.
    if (change.keyHash() != rowRef.hash()
        && change.keyHash() != 0
        && spellings.contains(stores.layouts().key(session, change, change.image()).text())) {
      otherHashes.add(change.keyHash());
    }
  }

  private boolean movedAway(Session session, Captured change) throws SQLException {
    return change.oldRow() != null
        && change.keyHash() != rowRef.hash()
        && change.capturedAt() <= until
        && (change.follows() == rowRef.hash()
            || (!trigger.declaration().orderBy().isBlank()
                && spellings.contains(
                    stores.layouts().key(session, change, change.oldRow()).text())));
  }
}
