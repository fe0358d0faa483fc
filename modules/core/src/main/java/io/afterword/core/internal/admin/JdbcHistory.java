package io.afterword.core.internal.admin;

import static io.afterword.core.internal.admin.TimelineReader.recheckOf;

import io.afterword.core.AfterwordException;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.StepLog;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.EndedChanges;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.PendingChanges.Found;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.StoredRun;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Signal;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Erasure;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.History;
import io.afterword.core.operations.NotFoundException;
import io.afterword.core.operations.Page;
import io.afterword.core.operations.Run;
import io.afterword.core.operations.StepEntry;
import io.afterword.core.operations.Timeline;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Runs and timelines. */
record JdbcHistory(Stores stores, Sessions sessions, Clock clock) implements History {

  @Override
  public Page<Run> runs(String name, Filter filter, @Nullable String cursor, int size) {
    Cursors.checkPageSize(size);
    InstalledTrigger trigger = sessions.trigger(name);
    Selection selection = trigger.selection(filter);
    long[] below = Cursors.read(cursor, trigger.mailboxIds().count(), Long.MAX_VALUE);
    RunSearch search = new RunSearch(stores.runs(), trigger.mailboxIds(), selection);
    List<Run> runs = sessions.read(session -> search.page(session, below, size));
    return new Page<>(
        runs, Arrays.stream(below).allMatch(seq -> seq == 0) ? null : Cursors.write(below));
  }

  @Override
  public Timeline timeline(String name, Object... key) {
    TimelineReader reader = reader(name, key);
    return sessions.read(reader::timeline);
  }

  /** A recheck stands in for the change that it follows, so it is waited for too. */
  @Override
  public boolean await(String name, Duration timeout, Object... key) {
    TimelineReader reader = reader(name, key);
    List<Captured> pending = pending(reader);
    long latest = pending.stream().mapToLong(Captured::outboxId).max().orElse(0);
    // The database's clock may have been set back since they were captured.
    long now =
        pending.stream()
            .mapToLong(Captured::capturedAt)
            .reduce(sessions.read(stores::now), Math::max);
    Predicate<Captured> awaited =
        change ->
            change.capturedAt() <= now || (recheckOf(change) != 0 && recheckOf(change) <= latest);
    return latest == 0 || Polling.until(timeout, () -> pending(reader).stream().noneMatch(awaited));
  }

  /** The run stays, so the second write-back fails on its key, as it would after a crash. */
  @Override
  public void redeliver(String name, String changeId) {
    InstalledTrigger trigger = sessions.trigger(name);
    Selection selection = trigger.selection(Filter.all().id(changeId));
    for (long mailboxId : trigger.mailboxIds().all()) {
      for (StoredRun run :
          sessions.read(
              session ->
                  stores.runs().latest(session, selection, mailboxId, 0, Long.MAX_VALUE, 1))) {
        sessions.inMailbox(mailboxId, session -> park(session, run));
        trigger.signal(Signal.LOOK_AGAIN);
        return;
      }
    }
    throw new NotFoundException(
        "Trigger %s has no run of change %s; it may still be pending".formatted(name, changeId));
  }

  @Override
  public Erasure forget(String table, Object... key) {
    List<StreamEraser> streams =
        onTable(table, StreamEraser.all(stores, sessions), StreamEraser::source);
    // Streams need none of the engine's tables.
    boolean streamsAlone = !streams.isEmpty() && !sessions.read(stores.triggers()::hasTables);
    List<InstalledTrigger> all = streamsAlone ? List.of() : sessions.triggers();
    List<InstalledTrigger> triggers = onTable(table, all, each -> each.declaration().table());
    if (triggers.isEmpty() && streams.isEmpty()) {
      throw new NotFoundException(
          "There is no trigger or stream on table %s; the tables with triggers are %s"
              .formatted(
                  Texts.line(table),
                  all.stream().map(each -> each.declaration().table()).distinct().toList()));
    }
    long changes = 0;
    long discarded = 0;
    for (InstalledTrigger trigger : triggers) {
      RowRef rowRef = RowRef.find(trigger, List.of(key));
      if (rowRef.current() == null
          && key.length == 1
          && RowKey.isShortened(String.valueOf(key[0]))) {
        throw new IllegalArgumentException(
            "Expected the row's whole key, found the shortened form that lists show for a long one");
      }
      Eraser eraser = new Eraser(trigger, rowRef, clock);
      List<Erasure> passes = new ArrayList<>(eraser.erase());
      if (eraser.interruptReplays()) {
        passes.addAll(new Eraser(trigger, rowRef, clock).erase());
      }
      // Engines then look up the causes of their holdups again, which may have quoted the row.
      trigger.signal(Signal.LOOK_AGAIN);
      changes += passes.stream().mapToLong(Erasure::changes).sum();
      discarded += passes.stream().mapToLong(Erasure::discarded).sum();
    }
    sessions.perform(stores.dialect().capture()::tidy);
    long waiting = streams.stream().mapToLong(stream -> stream.erase(List.of(key))).sum();
    return new Erasure(
        triggers.stream().map(InstalledTrigger::name).toList(),
        streams.stream().map(StreamEraser::stream).toList(),
        changes + waiting,
        discarded + waiting);
  }

  /** Letter case is ignored only if nothing matches exactly. */
  private static <T> List<T> onTable(String table, List<T> all, Function<T, String> tableOf) {
    List<T> alike = all.stream().filter(t -> tableOf.apply(t).equalsIgnoreCase(table)).toList();
    List<T> exact = alike.stream().filter(t -> tableOf.apply(t).equals(table)).toList();
    return exact.isEmpty() ? alike : exact;
  }

  private List<Captured> pending(TimelineReader reader) {
    return sessions.read(reader::pending).stream().map(Found::change).toList();
  }

  private Parked park(Session session, StoredRun stored) throws SQLException {
    Run run = stored.run();
    Captured change =
        new EndedChanges(stores.journal(), stored.mailboxId())
            .find(session, stored.address())
            .filter(original -> original.image() != null)
            .orElse(null);
    if (change == null || run.status() == RunStatus.DEAD || run.attempts() == 0) {
      String ending = "it ended as " + run.status() + ", not with a call that succeeded";
      throw new AfterwordException(
          "Change %s cannot be redelivered: %s"
              .formatted(run.id(), change == null ? "the journal no longer has it" : ending));
    }
    if (stores.steps().shown(session, stored.mailboxId(), change.outboxId()).stream()
        .anyMatch(
            step ->
                step.kind() == StepEntry.Kind.CALLBACK
                    && step.content().length() >= StepLog.KEPT_CHARS)) {
      throw new AfterwordException(
          "Change %s cannot be redelivered: only the start of its callback is kept"
              .formatted(run.id()));
    }
    long now = Micros.now(clock);
    long arrived = Math.min(now, Micros.of(run.capturedAt()));
    Parked parked =
        new Parked(
            stored.mailboxId(),
            stored.seq(),
            Parked.State.FIRST,
            0,
            change.priority(),
            run.key(),
            stored.event(),
            arrived,
            arrived,
            run.attempts() - 1,
            0,
            Parked.Revival.NONE,
            null,
            null,
            change);
    stores.runs().keepSingle(session, stored);
    stores.waiting().insert(session, List.of(parked));
    // Only the start of each value is left, so its steps run again, under the same keys.
    stores.steps().clearValues(session, stored.mailboxId(), change.outboxId());
    return parked;
  }

  private TimelineReader reader(String name, Object... key) {
    InstalledTrigger trigger = sessions.trigger(name);
    return new TimelineReader(stores, trigger, RowRef.find(trigger, List.of(key)), clock);
  }
}
