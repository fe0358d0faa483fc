package io.afterword.core.internal.guard;

import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.guard.Ruling.Standing;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.NoteStore;
import io.afterword.core.internal.store.Parked.Revival;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Finds the results that the facts do not settle, which are left to an operator.
 *
 * @param editable the written columns whose edits count
 */
record Doubts(Definition definition, List<Column> editable, Stores stores) {
  /**
   * Sets the doubts of cases that are otherwise current, and those that a recheck is to inherit
   * from cases whose row has changed.
   */
  void find(Session session, List<Comparison> current, List<Comparison> changed)
      throws SQLException {
    Stream<Comparison> toWrite =
        current.stream()
            .filter(each -> each.candidate.revival() != Revival.CONFIRMED)
            .filter(each -> mayBeAnotherRow(each) || holdsAnyValue(each));
    Stream<Comparison> toRecheck =
        changed.stream().filter(each -> !each.candidate.hasSuccessor() && holdsAnyValue(each));
    findGaps(session, Stream.concat(toWrite, toRecheck).toList());
    for (Comparison each : current) {
      if (each.change.isLive()
          && each.candidate.revival() != Revival.CONFIRMED
          && !each.lacked().isEmpty()) {
        each.doubt =
            "it was computed without %s, which was not captured"
                .formatted(String.join(", ", each.lacked()));
      }
      if (each.change.isLive() && !each.candidate.isRetried()) {
        for (String column : each.course.edited()) {
          if (definition.table().column(column).isEmpty()) {
            each.doubt = "someone edited column " + column + ", which may have another name now";
            editable.forEach(written -> each.doubtful.add(written.name()));
          }
        }
      }
    }
  }

  /** Where no hook was looking, a value that is neither NULL nor the default may be an edit. */
  private void findGaps(Session session, List<Comparison> cases) throws SQLException {
    if (cases.isEmpty()) {
      return;
    }
    // In this order, since a gap is noted before its hooks are restored.
    boolean hooked = isHooked(session);
    List<Note> gaps = stores.notes().gaps(session, definition.mailboxIds().trigger());

    for (Comparison each : cases) {
      if (mayBeAnotherRow(each) && (!hooked || includes(gaps, each, NoteStore.NO_COLUMN))) {
        each.doubt =
            "capture has had a gap since the change, and the row with its key may be another";
        definition.writes().forEach(written -> each.doubtful.add(written.name()));
      }
    }
    for (Column column : editable) {
      List<Comparison> exposed =
          cases.stream()
              .filter(each -> each.holdsValue(column) && !each.course.isEdited(column))
              .filter(
                  each ->
                      !hooked
                          || includes(gaps, each, column.name())
                          || each.course.isUnseen(column)
                          || (each.change.kind() instanceof ChangeKind.Recheck recheck
                              && recheck.doubts().contains(column.name())))
              .toList();
      if (!exposed.isEmpty()) {
        List<RowKey> keys = exposed.stream().map(each -> each.course.last().key()).toList();
        for (int index :
            stores.dialect().rows(definition).otherThanDefault(session, keys, column)) {
          exposed.get(index).doubtful.add(column.name());
        }
      }
    }
  }

  private boolean isHooked(Session session) throws SQLException {
    String name = Capture.hookName(definition.firstName(), "update");
    return stores.dialect().catalog().hooksOn(session, List.of(definition.table().name())).stream()
        .anyMatch(hook -> hook.name().equals(name));
  }

  /** Whether a gap since the change was of all columns, or of this one. */
  private static boolean includes(List<Note> gaps, Comparison each, String column) {
    return gaps.stream()
        .filter(gap -> gap.id() > each.change.outboxId())
        .anyMatch(gap -> gap.detail() == null || gap.column().equalsIgnoreCase(column));
  }

  private static boolean mayBeAnotherRow(Comparison each) {
    return each.standing == Standing.CURRENT && !each.changed.isEmpty() && each.change.isLive();
  }

  private boolean holdsAnyValue(Comparison each) {
    for (Column column : editable) {
      if (each.holdsValue(column)) {
        return true;
      }
    }
    return false;
  }
}
