package io.afterword.core.internal.guard;

import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.core.internal.guard.RowTracker.Sighting;
import io.afterword.core.internal.guard.Ruling.Standing;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Column;
import io.afterword.core.internal.model.Declaration;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Fingerprint;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.RunStore;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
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
  }

  /**
   * A ruling for each change, in the order of the list.
   *
   * @param lock whether the rulings must hold until the transaction commits
   */
  public List<Ruling> judge(Session session, List<? extends Candidate> candidates, boolean lock)
      throws SQLException {
    if (candidates.isEmpty()) {
      return List.of();
    }
    boolean anyErased = candidates.stream().anyMatch(ResultGuard::isErasure);
    List<Sighting> rows =
        tracker.find(session, candidates, anyErased ? inputsAndResults : inputs, lock);
    List<Case> cases = new ArrayList<>(rows.size());
    for (int i = 0; i < rows.size(); i++) {
      cases.add(
          new Case(candidates.get(i), rows.get(i), changedInputs(candidates.get(i), rows.get(i))));
    }
    excuseOtherTriggers(session, cases);
    cases.forEach(each -> each.standing = standing(each));
    findOvertaken(session, current(cases));
    findReplaced(session, current(cases));
    return cases.stream().map(this::ruling).toList();
  }

  /** Where a change's row is now, whatever its values; the standing is CURRENT or GONE. */
  public Ruling locate(Session session, Candidate candidate) throws SQLException {
    RowCourse course = tracker.courses(session, List.of(candidate)).get(0);
    return new Ruling(
        course.gone() ? Standing.GONE : Standing.CURRENT,
        course.last().key(),
        course.last().keyHash(),
        List.of());
  }

  private Standing standing(Case of) {
    Captured change = of.candidate.change();
    RowCourse course = of.row.course();
    boolean present = of.row.locked() || of.row.values() != null;
    if (change.operation() == Operation.DELETE) {
      return present ? Standing.OVERTAKEN : Standing.CURRENT;
    } else if (course.gone() || !present) {
      return Standing.GONE;
    } else if (of.row.locked()) {
      return Standing.LOCKED;
    }
    // A backfill stands for the whole row.
    boolean allCount = change.isScanned() || of.candidate.needsAllInputs();
    boolean changed =
        allCount
            ? !of.changed.isEmpty()
            : of.changed.stream().anyMatch(definition.watch()::contains);
    if (!definition.isAboutEvents()) {
      return changed ? Standing.CHANGED : Standing.CURRENT;
    }
    return course.fired() && (changed || !change.isLive() || of.candidate.isRetried())
        ? Standing.OVERTAKEN
        : Standing.CURRENT;
  }

  /** A column that the change lacks counts as NULL, unless only "*" has brought it in since. */
  private List<Column> changedInputs(Candidate candidate, Sighting row) {
    Fingerprint then = candidate.seen();
    Fingerprint now = row.values();
    if (then == null || now == null || then.equals(now)) {
      return List.of();
    }
    return inputs.stream()
        .filter(
            column -> then.has(column.name()) || definition.declaration().captures(column.name()))
        .filter(column -> !Objects.equals(then.part(column.name()), now.part(column.name())))
        .toList();
  }

  /** What other triggers write is an input only where it is watched by name. */
  private void excuseOtherTriggers(Session session, List<Case> cases) throws SQLException {
    Declaration own = definition.declaration();
    Predicate<Column> unnamed = column -> !own.watches(column.name());
    List<Case> concerned =
        cases.stream()
            .filter(
                each ->
                    !each.candidate.change().isScanned() && each.changed.stream().anyMatch(unnamed))
            .toList();
    if (!concerned.isEmpty()) {
      List<Declaration> others =
          stores.triggers().installed(session).values().stream()
              .map(TriggerStore.Installed::declaration)
              .filter(
                  other -> other.table().equals(own.table()) && !other.name().equals(own.name()))
              .toList();
      Predicate<Column> excused =
          unnamed.and(column -> others.stream().anyMatch(other -> other.sets(column.name())));
      concerned.forEach(
          each -> each.changed = each.changed.stream().filter(excused.negate()).toList());
    }
  }

  /** A later change's result stands. A replay may put its own in its place, if all inputs agree. */
  private void findOvertaken(Session session, List<Case> cases) throws SQLException {
    List<Case> late =
        cases.stream()
            .filter(
                each ->
                    switch (each.candidate.change().origin()) {
                      case LIVE -> each.candidate.isRetried();
                      case REPLAY -> each.differs();
                      case BACKFILL -> false;
                    })
            .toList();
    Map<String, RunStore.Done> done =
        stores
            .runs()
            .latestDone(
                session,
                definition.lanes(),
                late.stream()
                    .flatMap(each -> each.row.course().stops().stream())
                    .map(stop -> stop.key().text())
                    .collect(toSet()));
    for (Case each : late) {
      RowCourse course = each.row.course();
      for (int i = 0; i < course.stops().size(); i++) {
        RunStore.Done latest = done.get(course.stops().get(i).key().text());
        if (latest != null && course.isLater(i, latest.any())) {
          each.standing = Standing.OVERTAKEN;
        }
      }
    }
  }

  private void findReplaced(Session session, List<Case> cases) throws SQLException {
    if (cases.isEmpty() || !definition.fires(Operation.INSERT)) {
      return;
    }
    long after =
        cases.stream().mapToLong(each -> Replacements.after(each.candidate)).min().orElseThrow();
    Replacements replacements = new Replacements(definition, stores);
    replacements.searchNewest(session, after);
    replacements.search(
        session,
        cases.stream()
            .filter(Case::differs)
            .flatMap(each -> each.row.course().stops().stream())
            .toList(),
        after);
    for (Case each : cases) {
      if (replacements.includes(each.candidate, each.row.course())) {
        each.standing = Standing.GONE;
      }
    }
  }

  /** The run after an erasure fills what is NULL, and takes every other value for an edit. */
  private Ruling ruling(Case of) {
    RowCourse course = of.row.course();
    Fingerprint values = isErasure(of.candidate) ? of.row.values() : null;
    List<String> edited =
        course.edited().isEmpty() && values == null
            ? List.of()
            : editable.stream()
                .filter(
                    column ->
                        course.isEdited(column)
                            || (values != null && values.part(column.name()) != null))
                .map(Column::name)
                .toList();
    return new Ruling(of.standing, course.last().key(), course.last().keyHash(), edited);
  }

  private static boolean isErasure(Candidate candidate) {
    return candidate.change().remark() == Captured.Remark.ERASED;
  }

  private static List<Case> current(List<Case> cases) {
    return cases.stream()
        .filter(
            each ->
                each.standing == Standing.CURRENT
                    && each.candidate.change().operation() != Operation.DELETE)
        .toList();
  }

  /** One change while it is being judged. */
  private static final class Case {
    final Candidate candidate;
    final Sighting row;
    List<Column> changed;
    Standing standing = Standing.CURRENT;

    Case(Candidate candidate, Sighting row, List<Column> changed) {
      this.candidate = candidate;
      this.row = row;
      this.changed = changed;
    }

    boolean differs() {
      return !changed.isEmpty() || row.course().moved();
    }
  }
}
