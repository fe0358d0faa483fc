package io.afterword.core.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.guard.RetryOrder;
import io.afterword.core.internal.guard.StoredCandidate;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.store.ImageDecoder;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.Parked.Revival;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.Selection.Condition;
import io.afterword.core.internal.store.StoredRun;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.DeadLetter;
import io.afterword.core.operations.DeadLetters;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Page;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lists, retries and discards dead letters. */
record JdbcDeadLetters(Desk desk) implements DeadLetters {
  private static final int CHUNK = 500;
  private static final int LOAD_CHUNK = 50;

  /** A dead letter's place in the order of lists. */
  private record Place(long dueAt, long mailboxId, long seq) {
    static final Comparator<Place> LATEST_FIRST =
        Comparator.comparingLong(Place::dueAt)
            .thenComparingLong(Place::mailboxId)
            .thenComparingLong(Place::seq)
            .reversed();
  }

  /** What to do to some of a mailbox's dead letters, while the mailbox is held. */
  @FunctionalInterface
  private interface Action {
    /** Returns how many it acted on. */
    int apply(Session session, long mailboxId, List<Long> seqs) throws SQLException;
  }

  @Override
  public Page<DeadLetter> list(String trigger, Filter filter, @Nullable String cursor, int size) {
    Desk.checkPageSize(size);
    Declaration declaration = desk.declaration(trigger);
    Condition condition = desk.selection(declaration, filter).onDeadLetters();
    long[] at = Cursors.read(cursor, 3, Long.MAX_VALUE);
    return desk.read(
        session -> {
          List<Place> places = new ArrayList<>();
          for (long mailboxId : declaration.mailboxIds().all()) {
            places.addAll(
                after(session, condition, mailboxId, new Place(at[0], at[1], at[2]), size + 1));
          }
          places.sort(Place.LATEST_FIRST);
          List<DeadLetter> letters = new ArrayList<>();
          for (Place place : places.subList(0, Math.min(size, places.size()))) {
            for (Parked parked :
                desk.stores().waiting().load(session, place.mailboxId(), List.of(place.seq()))) {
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
  public Optional<DeadLetter> find(String trigger, String id) {
    return list(trigger, Filter.all().id(id), null, 1).items().stream().findFirst();
  }

  @Override
  public long count(String trigger, Filter filter) {
    Declaration declaration = desk.declaration(trigger);
    Selection selection = desk.selection(declaration, filter);
    return desk.read(session -> count(session, declaration, selection));
  }

  long count(Session session, Declaration declaration, Selection selection) throws SQLException {
    Condition condition = selection.onDeadLetters();
    return session.number(
        "SELECT COUNT(*) FROM %s WHERE lane IN %s AND %s"
            .formatted(byState(), Session.list(declaration.mailboxIds().all()), condition.sql()),
        condition.parameters());
  }

  @Override
  public List<ErrorGroup> byError(String trigger, int size) {
    Desk.checkPageSize(size);
    String sql =
        """
        SELECT reason, COUNT(*), MIN(captured_at), MAX(captured_at) FROM %s
        WHERE lane IN %s AND %s GROUP BY reason ORDER BY 2 DESC, 1 LIMIT ?
        """
            .formatted(
                byState(),
                Session.list(desk.declaration(trigger).mailboxIds().all()),
                PendingScope.DEAD);
    return desk.read(
        session ->
            session.query(
                sql,
                row ->
                    new ErrorGroup(
                        requireNonNullElse(row.getString(1), ""),
                        row.getLong(2),
                        Micros.instant(row.getLong(3)),
                        Micros.instant(row.getLong(4))),
                size));
  }

  @Override
  public long retry(String trigger, Filter filter) {
    return revive(trigger, filter, Revival.IN_ORDER, true);
  }

  @Override
  public long retryWithCall(String trigger, Filter filter) {
    return revive(trigger, filter, Revival.IN_ORDER, false);
  }

  @Override
  public long retryLate(String trigger, Filter filter) {
    return revive(trigger, filter, Revival.LATE, true);
  }

  @Override
  public long discard(String trigger, Filter filter) {
    Declaration declaration = desk.declaration(trigger);
    Discarder discarder = new Discarder(desk, declaration);
    return act(
        declaration,
        filter,
        (session, mailboxId, seqs) -> {
          for (int i = 0; i < seqs.size(); i += LOAD_CHUNK) {
            List<Long> some = seqs.subList(i, Math.min(seqs.size(), i + LOAD_CHUNK));
            discarder.end(
                session, mailboxId, desk.stores().waiting().load(session, mailboxId, some));
          }
          return seqs.size();
        });
  }

  private long revive(String trigger, Filter filter, Revival revival, boolean keepResults) {
    Declaration declaration = desk.declaration(trigger);
    RetryOrder order =
        revival == Revival.LATE
            ? null
            : new RetryOrder(desk.fittingPart(declaration), desk.stores());
    return act(
        declaration,
        filter,
        (session, mailboxId, seqs) -> {
          List<Long> chosen = new ArrayList<>(seqs);
          for (int i = 0; order != null && i < seqs.size(); i += LOAD_CHUNK) {
            chosen.removeAll(
                keepLate(
                    session,
                    order,
                    mailboxId,
                    seqs.subList(i, Math.min(seqs.size(), i + LOAD_CHUNK))));
          }
          if (!chosen.isEmpty()) {
            desk.dialect().deleteByIds(session, "afterword_run", mailboxId, "seq", chosen, "TRUE");
            desk.stores().waiting().revive(session, mailboxId, chosen, revival, keepResults);
          }
          return chosen.size();
        });
  }

  /**
   * Returns the letters whose effect would run out of order, and adds the reason to their error.
   */
  private List<Long> keepLate(Session session, RetryOrder order, long mailboxId, List<Long> seqs)
      throws SQLException {
    List<Parked> letters =
        desk.stores().waiting().load(session, mailboxId, seqs).stream()
            .filter(letter -> letter.result() == null)
            .toList();
    List<StoredCandidate> candidates = new ArrayList<>();
    for (Parked letter : letters) {
      candidates.add(
          new StoredCandidate(
              letter.change(),
              ImageDecoder.keyOrUnknown(
                  session, desk.stores().layouts(), letter.change(), letter.change().image())));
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
        desk.stores().waiting().explain(session, mailboxId, letter.seq(), Parked.keptError(error));
        desk.stores().runs().summarize(session, mailboxId, letter.seq(), Parked.keptError(error));
      }
    }
    return kept;
  }

  /** Walks each mailbox once, oldest first, so that a row's letters are retried in their order. */
  private long act(Declaration declaration, Filter filter, Action action) {
    Condition condition = desk.selection(declaration, filter).onDeadLetters();
    long total = 0;
    for (long mailboxId : declaration.mailboxIds().all()) {
      long last =
          desk.read(
              session ->
                  session.number(
                      "SELECT MAX(seq) FROM afterword_waiting WHERE lane = ?", mailboxId));
      String chosen =
          "SELECT seq FROM afterword_waiting WHERE lane = %s AND %s AND "
              .formatted(mailboxId, condition.sql());
      for (long reached = 0; reached < last; ) {
        String next =
            chosen + "seq > %s AND seq <= %s ORDER BY seq LIMIT %s".formatted(reached, last, CHUNK);
        List<Long> seqs = desk.read(session -> session.numbers(next, condition.parameters()));
        reached = seqs.size() < CHUNK ? last : seqs.get(CHUNK - 1);
        if (!seqs.isEmpty()) {
          total += apply(mailboxId, chosen + "seq IN " + Session.list(seqs), condition, action);
          desk.signal(declaration, "revision = revision + 1");
        }
      }
    }
    return total;
  }

  /** Looks again once the mailbox is held, since another operator may have come first. */
  private int apply(long mailboxId, String query, Condition condition, Action action) {
    return desk.inMailbox(
        mailboxId,
        session -> {
          List<Long> seqs = session.numbers(query, condition.parameters());
          return seqs.isEmpty() ? 0 : action.apply(session, mailboxId, seqs);
        });
  }

  private List<Place> after(
      Session session, Condition condition, long mailboxId, Place at, int limit)
      throws SQLException {
    long seqBelow =
        mailboxId == at.mailboxId() ? at.seq() : mailboxId < at.mailboxId() ? Long.MAX_VALUE : 0;
    return session.query(
        """
        SELECT due_at, seq FROM %1$s
        WHERE lane = %2$s AND %3$s AND due_at <= %4$s AND (due_at < %4$s OR seq < %5$s)
        ORDER BY due_at DESC, seq DESC LIMIT %6$s
        """
            .formatted(byState(), mailboxId, condition.sql(), at.dueAt(), seqBelow, limit),
        row -> new Place(row.getLong(1), mailboxId, row.getLong(2)),
        condition.parameters());
  }

  private DeadLetter letter(Session session, Parked parked) throws SQLException {
    Captured change = parked.change();
    long failedAt =
        session.number(
            "SELECT ended_at FROM afterword_run WHERE lane = ? AND seq = ?",
            parked.mailboxId(),
            parked.seq());
    return new DeadLetter(
        change.id(),
        parked.rowKey(),
        change.operation(),
        change.origin(),
        Micros.instant(change.capturedAt()),
        Micros.instant(failedAt),
        ImageDecoder.rowOrNull(session, desk.stores().layouts(), change, change.image()),
        ImageDecoder.rowOrNull(session, desk.stores().layouts(), change, change.imageBefore()),
        parked.attempts(),
        requireNonNullElse(parked.reason(), ""),
        StoredRun.failures(session, parked.mailboxId(), parked.seq()),
        parked.result() != null);
  }

  private String byState() {
    return desk.dialect().indexed("afterword_waiting", "afterword_waiting_due");
  }
}
