package io.afterword.core.internal.guard;

import io.afterword.Operation;
import io.afterword.core.internal.guard.RowTracker.Sighting;
import io.afterword.core.internal.guard.Ruling.Standing;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.RowRuns;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Judges results by one rule: the row is to hold what it would, had the handler answered at the
 * moment of the change's commit, except that a result for values it no longer has is not written.
 */
public final class ResultGuard {
  private final Definition definition;
  private final Stores stores;
  private final RowTracker tracker;
  private final List<Column> inputs;
  private final List<Column> inputsAndResults;
  private final List<Column> editable;
  private final Truncations truncations;
  private final Doubts doubts;

  /** Edits of the overwritten columns do not count. */
  public ResultGuard(Definition definition, List<String> overwritten, Stores stores) {
    this.definition = definition;
    this.stores = stores;
    this.tracker = new RowTracker(definition, stores);
    this.inputs = definition.inputs();
    this.inputsAndResults =
        Stream.concat(inputs.stream(), definition.writes().stream()).distinct().toList();
    this.editable =
        definition.writes().stream()
            .filter(column -> overwritten.stream().noneMatch(column.name()::equalsIgnoreCase))
            .toList();
    this.truncations = new Truncations(definition, stores);
    this.doubts = new Doubts(definition, editable, stores);
  }

  /** Whether judging needs the end of the outbox. */
  public boolean readsOutbox() {
    return truncations.searchesOutbox();
  }

  /** A ruling for each change, in the order of the list. It locks nothing. */
  public List<Ruling> judge(Session session, List<? extends Candidate> candidates)
      throws SQLException {
    return candidates.isEmpty()
        ? List.of()
        : judge(session, candidates, false, truncations.end(session));
  }

  /**
   * The same, but the rulings hold until the transaction commits.
   *
   * @param outboxEnd if the caller has just read it
   */
  public List<Ruling> judgeLocked(
      Session session, List<? extends Candidate> candidates, OptionalLong outboxEnd)
      throws SQLException {
    if (candidates.isEmpty()) {
      return List.of();
    }
    long end = outboxEnd.isPresent() ? outboxEnd.getAsLong() : truncations.end(session);
    if (!truncations.isLongSearch(candidates, end)) {
      return judge(session, candidates, true, end);
    }
    // The search is made before any row is held. A row that is gone stays so.
    List<Ruling> rulings = new ArrayList<>(judge(session, candidates, false, end));
    List<Integer> open =
        IntStream.range(0, rulings.size())
            .filter(i -> rulings.get(i).standing() != Standing.GONE)
            .boxed()
            .toList();
    if (!open.isEmpty()) {
      List<Ruling> held = judge(session, open.stream().map(candidates::get).toList(), true, end);
      for (int i = 0; i < open.size(); i++) {
        rulings.set(open.get(i), held.get(i));
      }
    }
    return rulings;
  }

  private List<Ruling> judge(
      Session session, List<? extends Candidate> candidates, boolean lock, long end)
      throws SQLException {
    Silence silence =
        new Silence(definition, stores, candidates, truncations.shortSearchFrom(candidates, end));
    List<Sighting> rows = tracker.find(session, candidates, inputsAndResults, lock, silence);
    List<Comparison> cases = new ArrayList<>(rows.size());
    for (int i = 0; i < rows.size(); i++) {
      cases.add(new Comparison(definition, inputs, candidates.get(i), rows.get(i)));
    }
    excuseOtherTriggers(session, cases);
    cases.forEach(each -> each.standing = each.standingByValues());
    findOvertaken(session, current(cases));
    truncations.find(session, current(cases), end, silence);
    doubts.find(
        session,
        current(cases),
        cases.stream().filter(each -> each.standing == Standing.CHANGED).toList());
    return cases.stream().map(each -> each.ruling(editable)).toList();
  }

  /** Where a change's row is now, whatever its values; the standing is CURRENT or GONE. */
  public Ruling locate(Session session, Candidate candidate) throws SQLException {
    RowCourse course = tracker.courses(session, List.of(candidate)).get(0);
    Standing standing = course.gone() ? Standing.GONE : Standing.CURRENT;
    RowCourse.Stop last = course.last();
    return new Ruling(standing, last.key(), last.keyHash(), List.of(), List.of(), List.of(), null);
  }

  /** What other triggers write is an input only where it is watched by name. */
  private void excuseOtherTriggers(Session session, List<Comparison> cases) throws SQLException {
    Declaration own = definition.declaration();
    Predicate<Column> unnamed = column -> !own.watches(column.name());
    List<Comparison> concerned =
        cases.stream()
            .filter(each -> !each.changed.isEmpty() && !each.change.isScanned())
            .filter(each -> each.changed.stream().anyMatch(unnamed))
            .toList();
    if (!concerned.isEmpty()) {
      List<Declaration> others =
          stores.triggers().installed(session).values().stream()
              .map(TriggerStore.Installed::declaration)
              .filter(other -> other.table().equals(own.table()))
              .filter(other -> !other.firstName().equalsIgnoreCase(own.firstName()))
              .toList();
      Predicate<Column> excused =
          unnamed.and(column -> others.stream().anyMatch(other -> other.sets(column.name())));
      concerned.forEach(
          each -> each.changed = each.changed.stream().filter(excused.negate()).toList());
    }
  }

  /** A later change's result stands. A replay may put its own in its place, if all inputs agree. */
  private void findOvertaken(Session session, List<Comparison> cases) throws SQLException {
    List<Comparison> late = cases.stream().filter(ResultGuard::mayBeOvertaken).toList();
    Map<String, RowRuns.Done> done =
        tracker.latestDone(session, late.stream().map(each -> each.course).toList());
    for (Comparison each : late) {
      RowCourse course = each.course;
      for (int i = 0; i < course.stops().size(); i++) {
        RowRuns.Done latest = done.get(course.stops().get(i).key().text());
        if (latest != null && course.isLater(i, latest.any())) {
          each.standing = Standing.OVERTAKEN;
        }
      }
    }
  }

  private static boolean mayBeOvertaken(Comparison each) {
    return switch (each.change.origin()) {
      case LIVE -> each.candidate.isRetried();
      case REPLAY -> each.differs();
      case BACKFILL -> false;
    };
  }

  private static List<Comparison> current(List<Comparison> cases) {
    return cases.stream()
        .filter(
            each ->
                each.standing == Standing.CURRENT && each.change.operation() != Operation.DELETE)
        .toList();
  }
}
