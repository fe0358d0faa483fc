package io.afterword.core.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.guard.RetryOrder;
import io.afterword.core.internal.guard.StoredCandidate;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.DeadLetterStore;
import io.afterword.core.internal.store.DeadLetterStore.Place;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.Parked.Revival;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Signal;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.DeadLetter;
import io.afterword.core.operations.DeadLetters;
import io.afterword.core.operations.DeadLetters.ErrorGroup;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Page;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lists, retries and discards dead letters. */
record JdbcDeadLetters(Stores stores, Sessions sessions, Clock clock) implements DeadLetters {
  private static final int CHUNK = 500;
  private static final int LOAD_CHUNK = 50;

  /** What to do to some of a mailbox's dead letters, while the mailbox is held. */
  @FunctionalInterface
  private interface Action {
    /** Returns how many it acted on. */
    int apply(Session session, long mailboxId, List<Long> seqs) throws SQLException;
  }

  @Override
  public Page<DeadLetter> list(String name, Filter filter, @Nullable String cursor, int size) {
    Cursors.checkPageSize(size);
    InstalledTrigger trigger = sessions.trigger(name);
    Selection selection = trigger.selection(filter);
    long[] numbers = Cursors.read(cursor, 3, Long.MAX_VALUE);
    Place at = new Place(numbers[0], numbers[1], numbers[2]);
    return sessions.read(
        session -> {
          List<Place> places = new ArrayList<>();
          for (long mailboxId : trigger.mailboxIds().all()) {
            places.addAll(stores.deadLetters().after(session, mailboxId, selection, at, size + 1));
          }
          places.sort(Place.LATEST_FIRST);
          List<DeadLetter> letters = new ArrayList<>();
          for (Place place : places.subList(0, Math.min(size, places.size()))) {
            for (Parked parked :
                stores.waiting().load(session, place.mailboxId(), List.of(place.seq()))) {
              letters.add(letter(session, parked));
            }
          }
          Place last = places.size() > size ? places.get(size - 1) : null;
          return new Page<>(
              letters,
              last == null ? null : Cursors.write(last.dueAt(), last.mailboxId(), last.seq()));
        });
  }

  @Override
  public Optional<DeadLetter> find(String name, String id) {
    return list(name, Filter.all().id(id), null, 1).items().stream().findFirst();
  }

  @Override
  public long count(String name, Filter filter) {
    InstalledTrigger trigger = sessions.trigger(name);
    Selection selection = trigger.selection(filter);
    return sessions.read(
        session -> stores.deadLetters().count(session, trigger.mailboxIds(), selection));
  }

  @Override
  public List<ErrorGroup> byError(String name, int size) {
    Cursors.checkPageSize(size);
    MailboxIds mailboxIds = sessions.trigger(name).mailboxIds();
    return sessions.read(session -> stores.deadLetters().byError(session, mailboxIds, size));
  }

  @Override
  public long retry(String name, Filter filter) {
    return revive(name, filter, Revival.IN_ORDER, true);
  }

  @Override
  public long retryWithCall(String name, Filter filter) {
    return revive(name, filter, Revival.IN_ORDER, false);
  }

  @Override
  public long retryLate(String name, Filter filter) {
    return revive(name, filter, Revival.LATE, true);
  }

  @Override
  public long discard(String name, Filter filter) {
    InstalledTrigger trigger = sessions.trigger(name);
    Discarder discarder = new Discarder(trigger, clock);
    return act(
        trigger,
        filter,
        (session, mailboxId, seqs) -> {
          for (int i = 0; i < seqs.size(); i += LOAD_CHUNK) {
            discarder.end(session, mailboxId, load(session, mailboxId, seqs, i));
          }
          return seqs.size();
        });
  }

  private long revive(String name, Filter filter, Revival revival, boolean keepResults) {
    InstalledTrigger trigger = sessions.trigger(name);
    RetryOrder order =
        revival == Revival.LATE ? null : new RetryOrder(trigger.fittingPart(), stores);
    return act(
        trigger,
        filter,
        (session, mailboxId, seqs) -> {
          List<Long> chosen = new ArrayList<>(seqs);
          for (int i = 0; order != null && i < seqs.size(); i += LOAD_CHUNK) {
            chosen.removeAll(keepLate(session, order, load(session, mailboxId, seqs, i)));
          }
          if (!chosen.isEmpty()) {
            stores
                .steps()
                .clearTimeouts(
                    session,
                    mailboxId,
                    stores.deadLetters().outboxIds(session, mailboxId, chosen, Parked.TIMED_OUT));
            if (!keepResults) {
              stores
                  .steps()
                  .clearLookups(
                      session,
                      mailboxId,
                      stores.deadLetters().outboxIds(session, mailboxId, chosen, ""));
            }
            stores.deadLetters().revive(session, mailboxId, chosen, revival, keepResults);
          }
          return chosen.size();
        });
  }

  /** Returns the letters whose effect would run out of order, and says so in their error. */
  private List<Long> keepLate(Session session, RetryOrder order, List<Parked> loaded)
      throws SQLException {
    List<Parked> letters = loaded.stream().filter(letter -> letter.result() == null).toList();
    List<StoredCandidate> candidates = new ArrayList<>();
    for (Parked letter : letters) {
      Captured change = letter.change();
      candidates.add(
          new StoredCandidate(change, stores.layouts().key(session, change, change.image())));
    }
    List<RetryOrder.Passed> passed = order.of(session, candidates);
    List<Long> kept = new ArrayList<>();
    for (int i = 0; i < letters.size(); i++) {
      Parked letter = letters.get(i);
      String error = requireNonNullElse(letter.reason(), "");
      if (error.endsWith(Parked.KEPT)) {
        kept.add(letter.seq());
      } else if (passed.get(i) == RetryOrder.Passed.YES) {
        kept.add(letter.seq());
        stores.deadLetters().replaceError(session, letter, Parked.keptError(error));
        stores.runs().summarize(session, letter.mailboxId(), letter.seq(), Parked.keptError(error));
      }
    }
    return kept;
  }

  /** Walks each mailbox once, oldest first, so that a row's letters are retried in their order. */
  private long act(InstalledTrigger trigger, Filter filter, Action action) {
    DeadLetterStore letters = stores.deadLetters();
    Selection selection = trigger.selection(filter);
    long total = 0;
    for (long mailboxId : trigger.mailboxIds().all()) {
      long last = sessions.read(session -> letters.end(session, mailboxId));
      for (long reached = 0; reached < last; ) {
        long after = reached;
        List<Long> seqs =
            sessions.read(
                session -> letters.between(session, mailboxId, selection, after, last, CHUNK));
        reached = seqs.size() < CHUNK ? last : seqs.get(CHUNK - 1);
        if (!seqs.isEmpty()) {
          total += apply(mailboxId, selection, seqs, action);
          trigger.signal(Signal.LOOK_AGAIN);
        }
      }
    }
    return total;
  }

  /** Looks again once the mailbox is held, since another operator may have come first. */
  private int apply(long mailboxId, Selection selection, List<Long> seen, Action action) {
    return sessions.inMailbox(
        mailboxId,
        session -> {
          List<Long> seqs = stores.deadLetters().among(session, mailboxId, selection, seen);
          return seqs.isEmpty() ? 0 : action.apply(session, mailboxId, seqs);
        });
  }

  /** A few at a time, since each has its images. */
  private List<Parked> load(Session session, long mailboxId, List<Long> seqs, int from)
      throws SQLException {
    int to = Math.min(seqs.size(), from + LOAD_CHUNK);
    return stores.waiting().load(session, mailboxId, seqs.subList(from, to));
  }

  private DeadLetter letter(Session session, Parked parked) throws SQLException {
    Captured change = parked.change();

    return new DeadLetter(
        change.id(),
        parked.rowKey(),
        change.operation(),
        change.origin(),
        Micros.instant(change.capturedAt()),
        Micros.instant(stores.deadLetters().diedAt(session, parked)),
        stores.layouts().row(session, change, change.image()),
        stores.layouts().row(session, change, change.imageBefore()),
        parked.attempts(),
        requireNonNullElse(parked.reason(), ""),
        stores.attempts().of(session, parked.mailboxId(), parked.seq()),
        stores.steps().shown(session, parked.mailboxId(), change.outboxId()),
        parked.result() != null);
  }
}
