package io.afterword.core.internal.admin;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.afterword.Row;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.CounterStore;
import io.afterword.core.internal.store.EndedChanges;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.PendingChanges.Found;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.StoredRun;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Holdup;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.operations.Run;
import io.afterword.core.operations.Timeline;
import io.afterword.core.operations.Timeline.Entry;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Follows one row through every place where its changes can be. */
record TimelineReader(Stores stores, InstalledTrigger trigger, RowRef rowRef, Clock clock) {
  private static final int LIMIT = Timeline.MAX_ENTRIES;
  private static final Set<Kind> IN_MEMORY =
      Set.of(Kind.WRITE_BACK, Kind.SUSPECTS, Kind.HUNG_CALLS, Kind.STARVED);

  /** The change that this one is a recheck of, or 0. */
  static long recheckOf(Captured change) {
    return change.kind() instanceof ChangeKind.Recheck recheck ? recheck.superseded() : 0;
  }

  /** The row's pending changes, oldest first; of a long queue, the oldest from each place. */
  List<Found> pending(Session session) throws SQLException {
    PendingScope scope = PendingScope.ALL.ofRow(trigger.declaration(), rowRef.hash());
    List<Found> pending = new ArrayList<>();
    for (Found found : trigger.pending().oldest(session, scope, LIMIT)) {
      if (found.inOutbox()
          || found.parked() != null
          || !isNeedlessRecheck(session, found.change())) {
        pending.add(found);
      }
    }
    return pending;
  }

  Timeline timeline(Session session) throws SQLException {
    List<Found> pending = pending(session);
    List<StoredRun> runs = latestRuns(session);
    Set<String> ended = runs.stream().map(run -> run.run().id()).collect(toSet());
    pending.removeIf(each -> ended.contains(each.change().id()));
    boolean truncated = pending.size() > LIMIT || runs.size() > LIMIT;

    Map<Long, Entry> entries = new TreeMap<>();
    Map<Long, EndedChanges> originals = new HashMap<>();
    for (StoredRun run : runs.subList(0, Math.min(LIMIT, runs.size()))) {
      EndedChanges journal =
          originals.computeIfAbsent(
              run.mailboxId(), mailboxId -> new EndedChanges(stores.journal(), mailboxId));
      entries.put(run.outboxId(), entry(session, run, journal));
    }
    String waitingFor = pending.isEmpty() ? null : obstacle(session, pending.get(0), runs);
    String reason = waitingFor;
    for (Found each : pending.subList(0, Math.min(LIMIT, pending.size()))) {
      entries.put(each.change().outboxId(), entry(session, each, reason));
      reason = "an earlier change of this row";
    }
    return new Timeline(
        trigger.name(),
        rowRef.key().text(),
        rowRef.current(),
        List.copyOf(entries.values()),
        truncated,
        waitingFor,
        erased(session, runs));
  }

  /** The written columns that a writer has set to NULL since the row's last change that is done. */
  private List<String> erased(Session session, List<StoredRun> runs) throws SQLException {
    Row row = rowRef.current();
    long latest =
        runs.stream()
            .filter(run -> run.status() == RunStatus.DONE)
            .mapToLong(StoredRun::outboxId)
            .max()
            .orElse(0);
    if (row == null || latest == 0) {
      return List.of();
    }
    Map<Long, List<Note>> notes = stores.notes().after(session, List.of(rowRef.hash()), latest);
    return notes.getOrDefault(rowRef.hash(), List.of()).stream()
        .filter(note -> note.fact() == Note.Fact.ERASED)
        .map(Note::column)
        .filter(column -> row.has(column) && row.get(column) == null)
        .distinct()
        .toList();
  }

  /** A recheck whose row has had a later change ends without a run. */
  private boolean isNeedlessRecheck(Session session, Captured change) throws SQLException {
    return recheckOf(change) != 0
        && !stores
            .rowRuns(trigger.mailboxIds())
            .latestEnded(session, Set.of(rowRef.key().text()), recheckOf(change))
            .isEmpty();
  }

  /** Every mailbox is asked, since the ordering key may have been another one earlier. */
  private List<StoredRun> latestRuns(Session session) throws SQLException {
    Selection selection = Selection.ofKeys(rowRef.spellings());
    List<StoredRun> runs = new ArrayList<>();
    for (long mailboxId : trigger.mailboxIds().all()) {
      runs.addAll(
          stores.runs().latest(session, selection, mailboxId, 0, Long.MAX_VALUE, LIMIT + 1));
    }
    runs.sort(Comparator.comparingLong(StoredRun::outboxId).reversed());
    return runs;
  }

  private Entry entry(Session session, StoredRun stored, EndedChanges journal) throws SQLException {
    Run run = stored.run();
    Optional<Captured> original =
        run.status() == RunStatus.DEAD
            ? stores.waiting().load(session, stored.mailboxId(), List.of(stored.seq())).stream()
                .map(Parked::change)
                .findFirst()
            : journal.find(session, stored.address());
    Captured change = original.orElse(null);
    return new Entry(
        run.id(),
        run.operation(),
        run.origin(),
        run.capturedAt(),
        change == null ? null : stores.layouts().row(session, change, change.oldRow()),
        change == null ? null : stores.layouts().row(session, change, change.newImage()),
        stores.attempts().of(session, stored.mailboxId(), stored.seq()),
        stores.steps().shown(session, stored.mailboxId(), stored.outboxId()),
        run,
        null,
        null);
  }

  private Entry entry(Session session, Found pending, @Nullable String waitingFor)
      throws SQLException {
    Captured change = pending.change();
    Parked parked = pending.parked();
    return new Entry(
        change.id(),
        change.operation(),
        change.origin(),
        Micros.instant(change.capturedAt()),
        stores.layouts().row(session, change, change.oldRow()),
        stores.layouts().row(session, change, change.newImage()),
        parked == null
            ? List.of()
            : stores.attempts().of(session, parked.mailboxId(), parked.seq()),
        stores
            .steps()
            .shown(session, trigger.mailboxIds().of(change.orderGroup()), change.outboxId()),
        null,
        waitingFor,
        parked != null && parked.dueAt() > Math.max(Micros.now(clock), parked.arrivedAt())
            ? Micros.instant(parked.dueAt())
            : null);
  }

  /** What holds up the row's oldest pending change. It completes "waiting for". */
  private String obstacle(Session session, Found first, List<StoredRun> runs) throws SQLException {
    Control control = trigger.control(session);
    CounterStore.Gauge gauge = stores.counters().gauge(session, control.id());
    List<Holdup> holdups = stores.holdups().of(session, control.id());
    return switch (JdbcTriggers.state(control, gauge)) {
      case PAUSED -> "the trigger to be resumed; it is paused";
      case NO_ENGINE -> "an engine; none is running the trigger";
      case DRIFTED -> "the trigger's drift to be repaired: " + control.drift();
      case BREAKER_OPEN ->
          "the service to come back; its breaker is open"
              + holdups.stream()
                  .filter(holdup -> holdup.kind() == Kind.BREAKER_OPEN)
                  .map(holdup -> ": " + holdup.cause())
                  .collect(joining())
              + (first.parked() == null ? "" : "; and for " + turn(first, runs, holdups));
      case RUNNING -> turn(first, runs, holdups) + meanwhile(holdups, first);
    };
  }

  /** What else may hold a change up. An engine's memory cannot be asked about one row. */
  private String meanwhile(List<Holdup> holdups, Found first) {
    Parked parked = first.parked();
    boolean isDue =
        parked == null
            || (parked.state() == Parked.State.FIRST && parked.dueAt() <= Micros.now(clock));
    return meanwhile(holdups, kind -> kind.isProblem() || (isDue && IN_MEMORY.contains(kind)));
  }

  private static String meanwhile(List<Holdup> holdups, Predicate<Kind> relevant) {
    return holdups.stream()
        .filter(holdup -> relevant.test(holdup.kind()))
        .map(holdup -> "; meanwhile " + holdup.message())
        .collect(joining());
  }

  private String turn(Found first, List<StoredRun> runs, List<Holdup> holdups) {
    Parked parked = first.parked();
    Optional<Run> dead =
        runs.stream().map(StoredRun::run).filter(run -> run.status() == RunStatus.DEAD).findFirst();
    if (trigger.isStrict() && dead.isPresent()) {
      return "an earlier dead letter to be retried or discarded: " + dead.get().summary();
    } else if (parked != null && parked.state() == Parked.State.BEHIND) {
      return "an earlier change with the same ordering key"
          + meanwhile(holdups, kind -> trigger.isStrict() && kind == Kind.DEAD_LETTERS);
    } else if (parked != null && parked.state() == Parked.State.AWAITING) {
      return String.valueOf(parked.reason());
    } else if (parked != null && parked.reason() != null) {
      return (parked.attempts() > 0 ? "a retry: " : "its due time: ") + parked.reason();
    }
    return first.inOutbox()
        ? "its mailbox to take it from the outbox"
        : "its call to start or to return";
  }
}
