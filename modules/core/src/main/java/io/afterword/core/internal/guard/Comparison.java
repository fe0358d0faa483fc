package io.afterword.core.internal.guard;

import io.afterword.Operation;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.guard.RowTracker.Sighting;
import io.afterword.core.internal.guard.Ruling.Standing;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One change beside its row, while {@link ResultGuard} judges it. It asks the database nothing. */
final class Comparison {
  final Candidate candidate;
  final Captured change;
  final Sighting row;
  final RowCourse course;
  private final Definition definition;

  /** The inputs in which the row differs from the change. */
  List<Column> changed;

  Standing standing = Standing.CURRENT;
  @Nullable String doubt;
  final List<String> doubtful = new ArrayList<>(0);

  Comparison(Definition definition, List<Column> inputs, Candidate candidate, Sighting row) {
    this.definition = definition;
    this.candidate = candidate;
    this.change = candidate.change();
    this.row = row;
    this.course = row.course();
    this.changed = changedInputs(inputs);
  }

  boolean differs() {
    return !changed.isEmpty() || course.moved();
  }

  Standing standingByValues() {
    boolean present = row.locked() || row.values() != null;
    if (change.operation() == Operation.DELETE) {
      return present ? Standing.OVERTAKEN : Standing.CURRENT;
    } else if (course.gone() || !present) {
      return Standing.GONE;
    } else if (row.locked()) {
      return Standing.LOCKED;
    }
    // A new change would repeat its steps under other keys, so what it lacks is only a doubt.
    List<String> excused = candidate.hasBegun() ? lacked() : List.of();
    // A backfill stands for the whole row, if the row may be handled once more.
    boolean outdated =
        !changed.isEmpty()
            && ((change.isScanned() && definition.isRepeatable())
                || changed.stream()
                    .filter(column -> !excused.contains(column.name()))
                    .anyMatch(definition.watch()::contains));
    if (definition.isAboutEvents()) {
      if (course.fired() && (outdated || !change.isLive() || candidate.isRetried())) {
        return Standing.OVERTAKEN;
      }
    } else if (outdated) {
      return Standing.CHANGED;
    }
    return definition.isRepeatable()
            && !definition.isAboutEvents()
            && lacked().size() > excused.size()
        ? Standing.CHANGED
        : Standing.CURRENT;
  }

  /** The columns that the row has a value in, and that the change was captured without. */
  List<String> lacked() {
    return changed.isEmpty()
        ? List.of()
        : changed.stream().map(Column::name).filter(candidate.lacking()::contains).toList();
  }

  /** Only edits of the editable columns count. */
  Ruling ruling(List<Column> editable) {
    boolean untouched = course.edited().isEmpty() && !change.isForCurrentRow();
    List<String> edited =
        untouched ? List.of() : editable.stream().filter(this::isEdited).map(Column::name).toList();
    RowCourse.Stop last = course.last();
    List<String> lacked = row.values() == null ? candidate.lacking() : lacked();
    return new Ruling(standing, last.key(), last.keyHash(), edited, doubtful, lacked, doubt);
  }

  boolean holdsValue(Column column) {
    Fingerprint values = row.values();
    return values != null && values.part(column.name()) != null;
  }

  private boolean isEdited(Column column) {
    if (change.kind() instanceof ChangeKind.Erasure
        && standing == Standing.CURRENT
        && holdsValue(column)) {
      return true; // The run after an erasure fills what is NULL, and no more.
    } else if (candidate.isRetried() && definition.isRepeatable() && course.isErased(column)) {
      return false; // That run is left to the row's dead letter.
    }
    return course.isEdited(column)
        || (change.kind() instanceof ChangeKind.Recheck recheck
            && recheck.edits().contains(column.name()));
  }

  /** A column that the change lacks counts as NULL, unless only "*" has brought it in since. */
  private List<Column> changedInputs(List<Column> inputs) {
    Fingerprint then = candidate.seen();
    Fingerprint now = row.values();
    if (then == null
        || now == null
        || (then.names().size() == inputs.size() && now.startsWith(then))) {
      return List.of();
    }
    return inputs.stream()
        .filter(
            column -> then.has(column.name()) || definition.declaration().captures(column.name()))
        .filter(column -> !Objects.equals(then.part(column.name()), now.part(column.name())))
        .toList();
  }
}
