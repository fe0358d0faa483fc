package io.afterword.core.internal.store;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.CallbackToken;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeKind.Recheck;
import io.afterword.core.internal.change.MailboxEvent.Accepted;
import io.afterword.core.internal.change.MailboxEvent.Settled;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.util.Json;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds a trigger's changes that have not ended. It looks in the outbox, then in the journal, then
 * in the waiting table: that is the way they move, so none is missed. An open change is one that
 * only the journal has: accepted, but with no run and not parked.
 */
public record PendingChanges(Stores stores, MailboxIds mailboxIds) {

  /** A pending change without its images. */
  public record Pending(long outboxId, long keyHash, long orderGroup) {
    static Pending of(Captured change) {
      return new Pending(change.outboxId(), change.keyHash(), change.orderGroup());
    }
  }

  /** An accepted change. */
  public record Open(long event, long seq, long skew, Captured change) {
    /** One that was captured before the database's clock was set back would seem yet to come. */
    public Open arrivedBy(long now) {
      return change.capturedAt() + skew <= now
          ? this
          : new Open(event, seq, now - change.capturedAt(), change);
    }
  }

  /** A pending change and where it was found; {@code parked} is its waiting row, if it has one. */
  public record Found(Captured change, boolean inOutbox, @Nullable Parked parked) {}

  /** How many changes are in the outbox or open, and how many in the waiting table. */
  public record Count(long moving, long parked) {
    public long total() {
      return moving + parked;
    }
  }

  /** The rows that changes name: any key from {@code from} on, and the others. */
  public record KeysInUse(long from, Set<Long> others) {}

  /** Takes a page of waiting rows. */
  @FunctionalInterface
  public interface Visitor {
    void visit(List<Parked> page) throws SQLException;
  }

  /** Alters changes where they are, in transactions of its own. */
  public interface Editor {
    void inOutbox(long mailboxId, PendingScope scope);

    void inJournal(long mailboxId, PendingScope scope);

    void inWaiting(long mailboxId, PendingScope scope);
  }

  /**
   * How many changes wait for a later time, a callback or an earlier change, and the first such
   * time.
   */
  public record Postponed(long changes, Optional<Long> nextDue) {}

  /** Of all triggers. */
  public static Postponed postponed(Session session, Dialect dialect, long now)
      throws SQLException {
    String sql =
        """
        SELECT COUNT(*), MIN(CASE WHEN state IN %1$s THEN due_at END) FROM afterword_waiting
        WHERE state = %2$s OR (state IN %1$s AND due_at > ?)
        """;
    return session.one(
        dialect.statement(
            sql, List.of(Parked.State.FIRST, Parked.State.AWAITING), Parked.State.BEHIND),
        row -> new Postponed(row.getLong(1), Optional.ofNullable(row.getObject(2, Long.class))),
        now);
  }

  /** Whether the change that a token names is pending, or a dead letter. */
  public boolean includes(Session session, CallbackToken token) throws SQLException {
    long mailboxId = token.mailboxId();
    Optional<StepStore.Address> called =
        stores.steps().address(session, mailboxId, token.outboxId());
    if (called.isPresent()) {
      return called.get().capturedAt() == token.capturedAt() && includes(session, called.get());
    }
    return stores.outbox().holds(session, token)
        || !openIn(session, mailboxId, token::names).isEmpty()
        || stores.waiting().holds(session, token);
  }

  /** The same for a change that has stored something, which stays for as long as its run does. */
  public boolean includes(Session session, StepStore.Address change) throws SQLException {
    long seq = change.seq();
    return !stores.waiting().seqsBetween(session, change.mailboxId(), seq, seq).isEmpty()
        || stores
                .runs()
                .statuses(session, change.mailboxId(), List.of(seq))
                .getOrDefault(seq, RunStatus.DEAD)
            == RunStatus.DEAD;
  }

  /** Takes the editor to every place that can hold a change of the scope. */
  public void edit(PendingScope scope, Editor editor) {
    for (long mailboxId : scope.among(mailboxIds)) {
      editor.inOutbox(mailboxId, scope);
      editor.inJournal(mailboxId, scope);
      editor.inWaiting(mailboxId, scope);
    }
  }

  /** Exact, however long that takes. */
  public Count count(Session session, PendingScope scope) throws SQLException {
    List<Long> among = scope.among(mailboxIds);
    long moving = stores.outbox().count(session, among, scope) + open(session, scope).size();
    OptionalLong parked = stores.waiting().count(session, among, scope);
    return new Count(
        moving, parked.isPresent() ? parked.getAsLong() : eachParked(session, scope, page -> {}));
  }

  /** Quick, since it samples a large backlog. The time is by the engine's clock. */
  public PendingTally tally(Session session, long now) throws SQLException {
    PendingTally tally = PendingTally.ofOutbox(session, stores.dialect(), mailboxIds);
    for (Open open : open(session, PendingScope.ALL)) {
      // Most rechecks end without a run, so they would look open until their batch has settled.
      if (!open.change().isForCurrentRow()) {
        tally = tally.plus(PendingTally.ofOpen(open.change()), 1);
      }
    }
    return tally.plus(PendingTally.ofWaiting(session, stores.dialect(), mailboxIds, now), 1);
  }

  /** Oldest first; of a long queue, the oldest from each place, and more than the limit. */
  public List<Found> oldest(Session session, PendingScope scope, int limit) throws SQLException {
    Map<Long, Found> found = new TreeMap<>();
    for (long mailboxId : scope.among(mailboxIds)) {
      for (Captured change : stores.outbox().oldest(session, mailboxId, scope, limit + 1)) {
        found.put(change.outboxId(), new Found(change, true, null));
      }
    }
    for (Open open : open(session, scope)) {
      found.put(open.change().outboxId(), new Found(open.change(), false, null));
    }
    Consumer<Parked> add =
        row -> found.put(row.change().outboxId(), new Found(row.change(), false, row));
    eachParked(session, scope, limit, page -> page.forEach(add));
    return List.copyOf(found.values());
  }

  /**
   * A time that no capture so far is later than: now, unless the database's clock has been set back
   * since a pending change or a dead letter was captured.
   */
  public long endOfCaptures(Session session) throws SQLException {
    long end = stores.now(session);
    long ahead = stores.outbox().latestCapture(session, mailboxIds);
    ahead = open(session).map(Captured::capturedAt).reduce(ahead, Math::max);
    ahead = Math.max(ahead, stores.waiting().latestCapture(session, mailboxIds));
    return ahead > stores.now(session) ? ahead : end;
  }

  /**
   * The lowest {@link Captured#place} of the changes that are in the outbox or open, or {@link
   * Long#MAX_VALUE}. The visitor is shown all the others, and the dead letters.
   */
  public long lowestMovingPlace(Session session, Visitor others) throws SQLException {
    long lowest = stores.outbox().lowestPlace(session, mailboxIds);
    lowest = open(session).map(Captured::place).reduce(lowest, Math::min);
    eachParked(session, PendingScope.ALL_WITH_DEAD, others);
    return lowest;
  }

  /**
   * The lowest outbox id that a recheck has yet to look for a successor of, or {@link
   * Long#MAX_VALUE}.
   */
  public long lowestRechecked(Session session) throws SQLException {
    LongAccumulator lowest =
        new LongAccumulator(Math::min, stores.outbox().lowestRechecked(session, mailboxIds));
    Consumer<Captured> note =
        change ->
            lowest.accumulate(
                change.kind() instanceof Recheck recheck ? recheck.superseded() : Long.MAX_VALUE);
    Predicate<Parked> uncalled =
        row ->
            row.attempts() == 0
                && row.state() != Parked.State.AWAITING
                && !String.valueOf(row.reason()).startsWith(WaitingCauses.UNAVAILABLE);
    open(session).forEach(note);
    Visitor parked = page -> page.stream().filter(uncalled).map(Parked::change).forEach(note);
    eachParked(session, PendingScope.ALL, parked);
    return lowest.get();
  }

  /**
   * For a table whose key is one number and whose trigger fires on inserts: which of the keys in a
   * range its pending changes and dead letters name.
   */
  public KeysInUse keysInUse(Session session, long first, long last) throws SQLException {
    long from = stores.outbox().lowestKey(session, mailboxIds);
    Set<Long> others = new HashSet<>();
    open(session)
        .map(Captured::image)
        .filter(Objects::nonNull)
        .forEach(image -> others.add(Long.valueOf(Json.read(image).get(0))));
    others.addAll(stores.waiting().keysBetween(session, mailboxIds, first, last));
    return new KeysInUse(from, others);
  }

  /**
   * Pending changes of these keys below an outbox id; at least the oldest in each order group.
   *
   * @param orderGroups the only order groups to look in; null for all, which reads the whole
   *     waiting table
   */
  public List<Pending> oldestOfKeys(
      Session session,
      Set<Long> keyHashes,
      @Nullable Set<Long> orderGroups,
      long below,
      boolean withDead)
      throws SQLException {
    if (keyHashes.isEmpty()) {
      return List.of();
    }
    List<Long> among =
        orderGroups == null
            ? mailboxIds.all()
            : orderGroups.stream().map(mailboxIds::of).distinct().sorted().toList();
    List<Pending> found =
        new ArrayList<>(stores.outbox().oldestOfKeys(session, among, keyHashes, below));
    Predicate<Captured> wanted = c -> c.outboxId() < below && keyHashes.contains(c.keyHash());
    openAmong(session, among, wanted).forEach(change -> found.add(Pending.of(change)));
    WaitingStore waiting = stores.waiting();
    found.addAll(
        waiting.oldestOfKeys(session, mailboxIds, orderGroups, keyHashes, below, withDead));
    return found;
  }

  /**
   * The lowest outbox id that a pending change of each of these rows may have. The outbox cannot be
   * searched by a key's text, so any change there counts for all.
   */
  public ToLongFunction<String> oldestOfRows(Session session, Set<String> rowKeys, boolean withDead)
      throws SQLException {
    long unread = stores.outbox().lowestId(session, mailboxIds);
    Map<String, Long> oldest = new HashMap<>();
    for (Captured change : openAmong(session, mailboxIds.all(), c -> !c.isForCurrentRow())) {
      String row = stores.layouts().key(session, change, change.image()).text();
      oldest.merge(row, change.outboxId(), Math::min);
    }
    Map<String, Long> parked =
        stores.waiting().oldestOfRows(session, mailboxIds, rowKeys, withDead);
    parked.forEach((row, id) -> oldest.merge(row, id, Math::min));
    return row -> Math.min(unread, oldest.getOrDefault(row, Long.MAX_VALUE));
  }

  /** The live inserts at these keys above an outbox id, dead letters included. */
  public List<Pending> inserts(Session session, Set<Long> keyHashes, long above)
      throws SQLException {
    List<Pending> found =
        new ArrayList<>(stores.outbox().inserts(session, mailboxIds, keyHashes, above));
    Predicate<Captured> wanted =
        c -> c.isInsert() && c.outboxId() > above && keyHashes.contains(c.keyHash());
    openAmong(session, mailboxIds.all(), wanted).forEach(change -> found.add(Pending.of(change)));
    found.addAll(stores.waiting().inserts(session, mailboxIds, keyHashes, above));
    return found;
  }

  /** Whether the outbox has changes from before the key's type or collation was altered. */
  public boolean hasOldHashesInOutbox(Session session) throws SQLException {
    return stores.outbox().lowestId(session, mailboxIds)
        < stores.notes().latestReordering(session, mailboxIds.trigger(), true);
  }

  /** Whether any change below an outbox id is pending. */
  public boolean anyBelow(Session session, long id, boolean withDead) throws SQLException {
    return stores.outbox().lowestId(session, mailboxIds) < id
        || !openAmong(session, mailboxIds.all(), change -> change.outboxId() < id).isEmpty()
        || stores.waiting().anyBelow(session, mailboxIds, id, withDead);
  }

  /**
   * The highest outbox id of each row's live changes that are parked or dead, in these order groups
   * or any.
   */
  public Map<String, Long> latestParked(
      Session session, Set<String> rowKeys, @Nullable Set<Long> orderGroups) throws SQLException {
    return stores.waiting().latestLive(session, mailboxIds, rowKeys, orderGroups);
  }

  /** Shows the scope's waiting rows, and returns their number. */
  public long eachParked(Session session, PendingScope scope, Visitor visitor) throws SQLException {
    return eachParked(session, scope, Long.MAX_VALUE, visitor);
  }

  /** A mailbox's open changes that pass the filter, in order. Its memory bounds their number. */
  public List<Open> openIn(Session session, long mailboxId, Predicate<Captured> filter)
      throws SQLException {
    Map<Long, List<Open>> byEvent = new LinkedHashMap<>();
    JournalStore.Visitor collect =
        (number, event) -> {
          if (event instanceof Accepted accepted) {
            byEvent.put(number, openIn(session, mailboxId, number, accepted, filter));
          } else if (event instanceof Settled settled) {
            settled.events().forEach(byEvent::remove);
          }
        };
    long from = stores.mailboxes().progress(session, mailboxId).firstOpenEvent();
    stores.journal().scan(session, mailboxId, from, collect);
    return byEvent.values().stream().flatMap(List::stream).toList();
  }

  /** The open changes of one event that pass the filter. */
  public List<Open> openIn(
      Session session, long mailboxId, long event, Accepted accepted, Predicate<Captured> filter)
      throws SQLException {
    List<Open> open = new ArrayList<>();
    long seq = accepted.firstSeq();
    for (Captured change : accepted.changes()) {
      if (filter.test(change)) {
        open.add(new Open(event, seq, accepted.skew(), change));
      }
      seq++;
    }
    if (!open.isEmpty()) {
      long first = open.get(0).seq();
      long last = open.get(open.size() - 1).seq();
      Set<Long> elsewhere =
          new HashSet<>(stores.waiting().seqsBetween(session, mailboxId, first, last));
      elsewhere.addAll(stores.runs().seqsBetween(session, mailboxId, first, last));
      open.removeIf(change -> elsewhere.contains(change.seq()));
    }
    return open;
  }

  /** Once it is past the limit, it shows only the first page of each mailbox. */
  private long eachParked(Session session, PendingScope scope, long limit, Visitor visitor)
      throws SQLException {
    long shown = 0;
    for (long mailboxId : scope.among(mailboxIds)) {
      List<Parked> page = stores.waiting().page(session, mailboxId, scope, 0);
      while (!page.isEmpty()) {
        List<Parked> within = page.stream().filter(row -> scope.includes(row.change())).toList();
        visitor.visit(within);
        shown += within.size();
        long reached = page.get(page.size() - 1).seq();
        page =
            shown > limit ? List.of() : stores.waiting().page(session, mailboxId, scope, reached);
      }
    }
    return shown;
  }

  /** Without those that the outbox still has: it keeps a batch until its mailbox's next trip. */
  private List<Open> open(Session session, PendingScope scope) throws SQLException {
    List<Long> among = scope.among(mailboxIds);
    List<Open> open = new ArrayList<>();
    // This spares an idle trigger two queries for each of its mailboxes.
    Map<Long, Long> firstOpen = new LinkedHashMap<>();
    stores
        .mailboxes()
        .progress(session, among)
        .forEach((id, progress) -> firstOpen.put(id, progress.firstOpenEvent()));
    for (long mailboxId : stores.journal().reaching(session, firstOpen)) {
      List<Open> found = openIn(session, mailboxId, scope::includes);
      if (!found.isEmpty()) {
        long newest = found.get(found.size() - 1).event();
        List<Long> ids =
            found.stream()
                .filter(each -> each.event() == newest)
                .map(each -> each.change().outboxId())
                .toList();
        Set<Long> twins = stores.outbox().present(session, mailboxId, ids);
        found.stream().filter(each -> !twins.contains(each.change().outboxId())).forEach(open::add);
      }
    }
    return open;
  }

  private Stream<Captured> open(Session session) throws SQLException {
    return open(session, PendingScope.ALL).stream().map(Open::change);
  }

  private List<Captured> openAmong(Session session, List<Long> among, Predicate<Captured> filter)
      throws SQLException {
    List<Captured> found = new ArrayList<>();
    for (long mailboxId : among) {
      openIn(session, mailboxId, filter).forEach(open -> found.add(open.change()));
    }
    return found;
  }
}
