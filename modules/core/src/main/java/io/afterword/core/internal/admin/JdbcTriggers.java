package io.afterword.core.internal.admin;

import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Declaration.Option;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.CounterStore;
import io.afterword.core.internal.store.NodeStore;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.PendingTally;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.store.TriggerStore.Signal;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Gap;
import io.afterword.core.operations.TriggerDefinition;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.core.operations.TriggerStatus.State;
import io.afterword.core.operations.Triggers;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Status and switches. */
record JdbcTriggers(Stores stores, Sessions sessions, Clock clock) implements Triggers {

  @Override
  public List<String> names() {
    return sessions.triggers().stream().map(InstalledTrigger::name).toList();
  }

  @Override
  public TriggerDefinition definition(String name) {
    InstalledTrigger trigger = sessions.trigger(name);
    Declaration declaration = trigger.declaration();
    Definition definition = trigger.fittingPart();
    Capture capture = stores.dialect().capture();
    return new TriggerDefinition(
        trigger.name(),
        declaration.table(),
        Collections.unmodifiableSet(new TreeSet<>(declaration.on())),
        namesOf(definition.table().key()),
        namesOf(definition.captured()),
        namesOf(definition.watch()),
        namesOf(definition.writes()),
        declaration.when(),
        declaration.orderBy(),
        declaration.priority(),
        declaration.mailboxes(),
        declaration.has(Option.REPEATABLE),
        declaration.has(Option.STRICT),
        declaration.has(Option.CLEAR_ON_CHANGE),
        capture.script(
            capture.create(definition).values().stream().flatMap(List::stream).toList()));
  }

  @Override
  public List<TriggerStatus> status() {
    return statusOf(sessions.triggers());
  }

  @Override
  public TriggerStatus status(String name) {
    return statusOf(List.of(sessions.trigger(name))).get(0);
  }

  /** Waits for two heartbeats: the first may have read the switch just before it was set. */
  @Override
  public void pause(String name) {
    InstalledTrigger trigger = sessions.trigger(name);
    trigger.signal(Signal.PAUSE);
    for (int beat = 0; beat < 2; beat++) {
      long now = sessions.read(stores::now);
      Polling.until(
          NodeStore.LEASE.multipliedBy(2),
          () -> sessions.read(session -> stores.nodes().allSeenSince(session, trigger.id(), now)));
    }
  }

  @Override
  public void resume(String name) {
    sessions.trigger(name).signal(Signal.RESUME);
  }

  @Override
  public long countPending(String name, @Nullable Instant from, @Nullable Instant to) {
    InstalledTrigger trigger = sessions.trigger(name);
    PendingScope scope = scope(trigger, from, to);
    return sessions.administer(session -> trigger.pending().count(session, scope)).total();
  }

  @Override
  public long discardPending(String name, @Nullable Instant from, @Nullable Instant to) {
    InstalledTrigger trigger = sessions.trigger(name);
    return new Discarder(trigger, clock).discardAll(scope(trigger, from, to));
  }

  @Override
  public void stopCapture(String name) {
    new CaptureSwitch(stores, sessions, sessions.trigger(name)).turnOff();
  }

  @Override
  public Optional<Gap> startCapture(String name) {
    return new CaptureSwitch(stores, sessions, sessions.trigger(name)).turnOn();
  }

  @Override
  public List<Gap> gaps(String name) {
    return sessions.read(new CaptureSwitch(stores, sessions, sessions.trigger(name))::gaps);
  }

  /** Changes that are captured from now on are never in it. */
  private PendingScope scope(
      InstalledTrigger trigger, @Nullable Instant from, @Nullable Instant to) {
    Selection range = trigger.selection(Filter.all().from(from).to(to));
    long end = sessions.administer(trigger.pending()::endOfCaptures);
    return PendingScope.captured(range.from(), Math.min(range.to() - 1, end));
  }

  private List<TriggerStatus> statusOf(List<InstalledTrigger> triggers) {
    return sessions.read(
        session -> {
          Map<Integer, Control> controls = stores.triggers().controls(session);
          List<TriggerStatus> all = new ArrayList<>();
          for (InstalledTrigger trigger : triggers) {
            all.add(statusOf(session, trigger, trigger.control(controls)));
          }
          return all;
        });
  }

  private TriggerStatus statusOf(Session session, InstalledTrigger trigger, Control control)
      throws SQLException {
    Declaration declaration = trigger.declaration();
    PendingTally tally = trigger.pending().tally(session, Micros.now(clock));
    long dead =
        stores.deadLetters().count(session, trigger.mailboxIds(), trigger.selection(Filter.all()));
    CounterStore.Gauge gauge = stores.counters().gauge(session, control.id());
    CounterStore.Totals totals = stores.counters().totals(session, control.id());
    return new TriggerStatus(
        trigger.name(),
        declaration.table(),
        state(control, gauge),
        control.paused(),
        control.capturing(),
        drift(session, declaration, control),
        tally.pending(),
        Math.min(gauge.running(), tally.pending()),
        tally.retrying(),
        tally.awaiting(),
        gauge.manual() ? 0 : tally.due(),
        dead,
        tally.isEstimated(),
        tally.oldest() == Micros.NEVER
            ? null
            : Duration.of(Math.max(0, stores.now(session) - tally.oldest()), ChronoUnit.MICROS),
        totals.lastEnded(),
        totals.counters(),
        new CaptureSwitch(stores, sessions, trigger).gaps(session),
        stores.holdups().of(session, control.id()));
  }

  /** With no engine to look, writers that fail would otherwise go unreported. */
  private @Nullable String drift(Session session, Declaration declaration, Control control)
      throws SQLException {
    if (control.ownerGroup() != null) {
      return control.drift();
    }
    List<String> names = Capture.hookNames(declaration.firstName());
    List<Catalog.Hook> hooks =
        stores.dialect().catalog().hooksOn(session, List.of(declaration.table())).stream()
            .filter(hook -> names.contains(hook.name()))
            .toList();
    if (Catalog.Definer.MISSING.ownsAny(hooks)) {
      return Catalog.Definer.GONE;
    }
    return control.drift() == null
        ? null
        : control.drift() + " (as an engine last saw it; run the trigger again, or uninstall it)";
  }

  static State state(Control control, CounterStore.Gauge gauge) {
    if (control.paused()) {
      return State.PAUSED;
    } else if (control.ownerGroup() == null) {
      return State.NO_ENGINE;
    } else if (control.drift() != null) {
      return State.DRIFTED;
    }
    return gauge.breakerOpen() ? State.BREAKER_OPEN : State.RUNNING;
  }

  private static List<String> namesOf(List<Column> columns) {
    return columns.stream().map(Column::name).toList();
  }
}
