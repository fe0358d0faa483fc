package io.afterword.core.internal.retention;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Removes the notes and the large values that no change can ask for any more. An earlier change
 * needs them while it is pending or a dead letter, and some of them while it can be replayed.
 */
final class NotePruner {
  private static final int PAGE = 50_000;
  private static final int CHUNK = 1000;

  /** A sweep reads every run, so it may take no more than this share of the time. */
  static final int TIME_PER_SWEEP = 20;

  private final Stores stores;
  private final Database database;

  private long nextNanos = System.nanoTime();
  private long deletingNanos;

  /**
   * What changes may still ask for.
   *
   * @param moving the lowest place of a change in the outbox or open in the journal
   * @param parked those of the outbox ids asked about that are the place of a parked change
   * @param keys those of the keys asked about that a parked change has, or that its row moved on to
   * @param oldestParked the lowest outbox id of a parked change
   * @param oldestRun the same of a run
   */
  private record Needs(
      long moving, Set<Long> parked, Set<Long> keys, long oldestParked, long oldestRun) {}

  NotePruner(Stores stores) {
    this.stores = stores;
    this.database = stores.database();
  }

  /** False if it is too soon after the last sweep. */
  boolean sweep(Definition definition) throws SQLException {
    long began = System.nanoTime();
    if (began - nextNanos < 0) {
      return false;
    }
    deletingNanos = 0;
    sweepNotes(definition);
    sweepValues(definition);
    long now = System.nanoTime();
    nextNanos = now + TIME_PER_SWEEP * (now - began - deletingNanos);
    return true;
  }

  /** The needs are found after each page: a note commits no sooner than the changes before it. */
  private void sweepNotes(Definition definition) throws SQLException {
    MailboxIds mailboxIds = definition.mailboxIds();
    List<Note> page = List.of();
    do {
      Note after = page.isEmpty() ? null : page.get(page.size() - 1);
      page =
          database.administer(
              session -> stores.notes().page(session, mailboxIds.trigger(), after, PAGE));
      if (!page.isEmpty()) {
        Set<Long> keys =
            page.stream()
                .flatMap(note -> Stream.of(note.keyHash(), note.otherKeyHash()))
                .filter(hash -> hash != 0)
                .collect(toSet());
        Needs needs = database.administer(session -> needs(session, mailboxIds, Set.of(), keys));
        List<Note> needless = new ArrayList<>();
        for (int i = 0; i < page.size(); i++) {
          Note note = page.get(i);
          boolean repeated =
              i + 1 < page.size()
                  && page.get(i + 1).keyHash() == note.keyHash()
                  && endsARow(note)
                  && endsARow(page.get(i + 1))
                  && page.get(i + 1).fact() == Note.Fact.LEFT;
          if (!isNeededByPending(note, needs)
              && (repeated || !isNeededLater(note, needs, definition))) {
            needless.add(note);
          }
        }
        for (int i = 0; i < needless.size(); i += CHUNK) {
          List<Note> chunk = needless.subList(i, Math.min(needless.size(), i + CHUNK));
          delete(session -> stores.notes().delete(session, chunk));
        }
      }
    } while (page.size() == PAGE);
  }

  private void sweepValues(Definition definition) throws SQLException {
    MailboxIds mailboxIds = definition.mailboxIds();
    List<Long> page = List.of();
    do {
      long after = page.isEmpty() ? 0 : page.get(page.size() - 1);
      page =
          database.administer(
              session -> stores.values().changes(session, mailboxIds.trigger(), after, PAGE));
      if (!page.isEmpty()) {
        Set<Long> ids = Set.copyOf(page);
        Needs needs = database.administer(session -> needs(session, mailboxIds, ids, Set.of()));
        long below =
            Math.min(
                needs.moving(), definition.isRepeatable() ? needs.oldestRun() : Long.MAX_VALUE);
        for (long id : page) {
          if (id < below && !needs.parked().contains(id)) {
            delete(session -> stores.values().delete(session, mailboxIds.trigger(), id));
          }
        }
      }
    } while (page.size() == PAGE);
  }

  /** Of two such notes in a row, the later tells a replay all that it needs. */
  private static boolean endsARow(Note note) {
    return note.otherKeyHash() == 0
        && (note.fact() == Note.Fact.LEFT || note.fact() == Note.Fact.ARRIVED);
  }

  private static boolean isNeededByPending(Note note, Needs needs) {
    return note.id() >= needs.moving()
        || needs.keys().contains(note.keyHash())
        || needs.keys().contains(note.otherKeyHash());
  }

  /** A timeline shows erasures, and a trigger may become repeatable while its runs are kept. */
  private static boolean isNeededLater(Note note, Needs needs, Definition definition) {
    return switch (note.fact()) {
      case LEFT, ERASED -> note.id() >= needs.oldestRun();
      case ARRIVED, FIRED ->
          note.id() >= needs.oldestRun() && (definition.isRepeatable() || note.otherKeyHash() != 0);
      case EDITED, REGROUPED -> false;
      case GAP -> note.id() >= needs.oldestParked();
      case REORDERED -> note.detail() != null || note.id() >= needs.oldestParked();
    };
  }

  private Needs needs(
      Session session, MailboxIds mailboxIds, Set<Long> askedIds, Set<Long> askedKeys)
      throws SQLException {
    // A job counts on the notes from when it read a slice, which no table shows yet.
    boolean hasJob = stores.jobs().isReading(session, mailboxIds.trigger());
    Set<Long> parked = new HashSet<>();
    Set<Long> keys = new HashSet<>();
    LongSummaryStatistics parkedIds = new LongSummaryStatistics();
    PendingChanges.Visitor waiting =
        page -> {
          List<Captured> changes = page.stream().map(Parked::change).toList();
          changes.stream().mapToLong(Captured::outboxId).forEach(parkedIds);
          changes.stream().map(Captured::place).filter(askedIds::contains).forEach(parked::add);
          Set<Long> hashes = changes.stream().map(Captured::keyHash).collect(toSet());
          withLaterKeys(session, hashes).stream().filter(askedKeys::contains).forEach(keys::add);
        };
    long moving = stores.pending(mailboxIds).lowestMovingPlace(session, waiting);
    return new Needs(
        hasJob ? 0 : moving,
        parked,
        keys,
        parkedIds.getMin(),
        stores.runs().oldest(session, mailboxIds));
  }

  private Set<Long> withLaterKeys(Session session, Set<Long> keys) throws SQLException {
    Set<Long> all = new HashSet<>(keys);
    Set<Long> next = keys;
    while (!next.isEmpty()) {
      next =
          stores.notes().movements(session, next, false).values().stream()
              .flatMap(List::stream)
              .filter(note -> note.fact() == Note.Fact.LEFT)
              .map(Note::otherKeyHash)
              .filter(hash -> hash != 0 && !all.contains(hash))
              .collect(toSet());
      all.addAll(next);
    }
    return all;
  }

  private void delete(Database.Task task) throws SQLException {
    long began = System.nanoTime();
    database.run(task);
    deletingNanos += System.nanoTime() - began;
  }
}
