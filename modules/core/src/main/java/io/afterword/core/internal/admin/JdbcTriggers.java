package io.afterword.core.internal.admin;

import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Declaration.Option;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Backlog;
import io.afterword.core.internal.store.CounterStore;
import io.afterword.core.internal.store.HoldupStore;
import io.afterword.core.internal.store.NodeStore;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Gap;
import io.afterword.core.operations.TriggerDefinition;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.core.operations.TriggerStatus.State;
import io.afterword.core.operations.Triggers;
import java.sql.SQLException;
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
record JdbcTriggers(Desk desk) implements Triggers {

  @Override
  public List<String> names() {
    return desk.declarations().stream().map(Declaration::name).toList();
  }

  @Override
  public TriggerDefinition definition(String trigger) {
    Declaration declaration = desk.declaration(trigger);
    Definition definition = desk.fittingPart(declaration);
    Capture capture = desk.dialect().capture();
    return new TriggerDefinition(
        declaration.name(),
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
    return statusOf(desk.declarations());
  }

  @Override
  public TriggerStatus status(String trigger) {
    return statusOf(List.of(desk.declaration(trigger))).get(0);
  }

  /** A heartbeat notes its time and then reads the switches, so the second one proves the first. */
  @Override
  public void pause(String trigger) {
    Declaration declaration = desk.declaration(trigger);
    desk.signal(declaration, "paused = TRUE");
    String lagging =
        """
        SELECT COUNT(*) FROM afterword_node n JOIN afterword_trigger t ON t.crew = n.crew
        WHERE t.id = ? AND n.seen_at <= ? AND %s
        """
            .formatted(NodeStore.alive(desk.dialect(), "n"));
    int id = declaration.mailboxIds().trigger();
    for (int beat = 0; beat < 2; beat++) {
      long now = desk.read(desk::databaseNow);
      Desk.waitUntil(
          NodeStore.LEASE.multipliedBy(2),
          () -> desk.read(session -> session.number(lagging, id, now)) == 0);
    }
  }

  @Override
  public void resume(String trigger) {
    desk.signal(desk.declaration(trigger), "paused = FALSE");
  }

  @Override
  public long countPending(String trigger, @Nullable Instant from, @Nullable Instant to) {
    PendingScope scope = scope(desk.declaration(trigger), from, to);
    Backlog backlog = new Backlog(desk.stores());
    return desk.administer(
        session ->
            backlog.countInOutbox(session, scope)
                + backlog.open(session, scope).size()
                + session.number(
                    "SELECT COUNT(*) FROM afterword_waiting WHERE lane IN %s AND live AND %s"
                        .formatted(Session.list(scope.mailboxIds()), scope.waiting())));
  }

  @Override
  public long discardPending(String trigger, @Nullable Instant from, @Nullable Instant to) {
    Declaration declaration = desk.declaration(trigger);
    return new Discarder(desk, declaration).discardAll(scope(declaration, from, to));
  }

  @Override
  public void stopCapture(String trigger) {
    new CaptureSwitch(desk, desk.declaration(trigger)).turnOff();
  }

  @Override
  public Optional<Gap> startCapture(String trigger) {
    return new CaptureSwitch(desk, desk.declaration(trigger)).turnOn();
  }

  @Override
  public List<Gap> gaps(String trigger) {
    Control control = desk.control(desk.declaration(trigger));
    return desk.read(session -> CaptureSwitch.gaps(session, desk.stores(), control));
  }

  /** Changes that are captured from now on are never in it. */
  private PendingScope scope(
      Declaration declaration, @Nullable Instant from, @Nullable Instant to) {
    Selection range = desk.selection(declaration, Filter.all().from(from).to(to));
    long end =
        desk.administer(
            session -> new Backlog(desk.stores()).endOfCaptures(session, declaration.mailboxIds()));
    return PendingScope.capturedBetween(
        declaration.mailboxIds(), range.from(), Math.min(range.to(), end + 1));
  }

  private List<TriggerStatus> statusOf(List<Declaration> declarations) {
    return desk.read(
        session -> {
          Map<Integer, Control> controls = desk.stores().triggers().controls(session);
          List<TriggerStatus> all = new ArrayList<>();
          for (Declaration declaration : declarations) {
            all.add(statusOf(session, declaration, Desk.control(declaration, controls)));
          }
          return all;
        });
  }

  private TriggerStatus statusOf(Session session, Declaration declaration, Control control)
      throws SQLException {
    PendingCounter counter =
        PendingCounter.take(session, desk.stores(), declaration.mailboxIds(), desk.now());
    long dead =
        new JdbcDeadLetters(desk)
            .count(session, declaration, desk.selection(declaration, Filter.all()));
    CounterStore figures = new CounterStore(desk.dialect());
    CounterStore.Gauge gauge = figures.gauge(session, control.id());
    CounterStore.Totals totals = figures.totals(session, control.id());
    return new TriggerStatus(
        declaration.name(),
        declaration.table(),
        state(control, gauge),
        control.paused(),
        control.capturing(),
        drift(session, declaration, control),
        counter.pending(),
        Math.min(gauge.running(), counter.pending()),
        counter.retrying(),
        gauge.manual() ? 0 : counter.due(),
        dead,
        counter.isEstimated(),
        counter.oldest() == Micros.NEVER
            ? null
            : Duration.of(
                Math.max(0, desk.databaseNow(session) - counter.oldest()), ChronoUnit.MICROS),
        totals.lastEnded(),
        totals.counters(),
        CaptureSwitch.gaps(session, desk.stores(), control),
        new HoldupStore(desk.dialect()).of(session, control.id()));
  }

  /** With no engine to look, writers that fail would otherwise go unreported. */
  private @Nullable String drift(Session session, Declaration declaration, Control control)
      throws SQLException {
    if (control.ownerGroup() != null) {
      return control.drift();
    }
    List<String> names = Capture.hookNames(declaration.firstName());
    List<Catalog.Hook> hooks =
        desk.dialect().catalog().hooksOn(session, List.of(declaration.table())).stream()
            .filter(hook -> names.contains(hook.name()))
            .toList();
    return Catalog.Definer.MISSING.ownsAny(hooks) ? Catalog.Definer.GONE : control.drift();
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
