package io.afterword.core.internal.guard;

import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.util.Json;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What the notes say has become of a change's row. It is a pure function of them.
 *
 * @param stops the keys that the row has had, from the change's own on
 * @param arrivals for each, the outbox id just before the first change that the row can have had
 *     there
 * @param gone whether it was deleted, or another row came to its key without its having left
 * @param fired whether a later update of it fired a trigger that is about events
 * @param edited the written columns that someone else has changed
 * @param erased those of them whose latest edit was to NULL
 * @param unseen the written columns that the hook could not find when someone updated the row
 */
record RowCourse(
    List<Stop> stops,
    List<Long> arrivals,
    boolean gone,
    boolean fired,
    Set<String> edited,
    Set<String> erased,
    Set<String> unseen) {
  /** A key, whose notes after an outbox id are about the row. */
  record Stop(RowKey key, long keyHash, long since) {}

  /** The notes are by key hash, oldest first. */
  static RowCourse of(Stop start, long editsAfter, Map<Long, List<Note>> notes) {
    if (notes.getOrDefault(start.keyHash(), List.of()).isEmpty()) {
      return new RowCourse(
          List.of(start), List.of(start.since()), false, false, Set.of(), Set.of(), Set.of());
    }
    List<Stop> stops = new ArrayList<>(List.of(start));
    List<Long> arrivals = new ArrayList<>(List.of(start.since()));
    Set<String> edited = new HashSet<>();
    boolean gone = false;
    boolean fired = false;
    Set<String> erased = new HashSet<>();
    Set<String> unseen = new HashSet<>();
    for (int i = 0; i < stops.size(); i++) {
      for (Note note : notes.getOrDefault(stops.get(i).keyHash(), List.of())) {
        if (gone || stops.size() > i + 1) {
          break;
        } else if (note.id() <= stops.get(i).since()) {
          if (i > 0 && note.fact() == Note.Fact.ARRIVED) {
            arrivals.set(i, note.id());
          }
        } else {
          switch (note.fact()) {
            case EDITED, ERASED -> {
              if (note.id() > editsAfter) {
                String column = note.column().toLowerCase(Locale.ROOT);
                edited.add(column);
                erased.remove(column);
                if (note.fact() == Note.Fact.ERASED) {
                  erased.add(column);
                }
              }
            }
            case FIRED -> fired = true;
            case ARRIVED -> gone = true;
            case LEFT -> {
              byte[] key = note.detail();
              gone = key == null;
              if (key != null) {
                stops.add(new Stop(new RowKey(Json.read(key)), note.otherKeyHash(), note.id()));
                arrivals.add(note.id());
              }
            }
            case GAP -> {
              if (note.id() > editsAfter) {
                unseen.add(note.column().toLowerCase(Locale.ROOT));
              }
            }
            case REGROUPED, REORDERED -> {}
          }
        }
      }
    }
    return new RowCourse(stops, arrivals, gone, fired, edited, erased, unseen);
  }

  /** Whether a change with this outbox id, at the key of this stop, is a later one of the row. */
  boolean isLater(int stop, long outboxId) {
    return outboxId > arrivals.get(stop)
        && (stop + 1 == stops.size() || outboxId < stops.get(stop + 1).since());
  }

  /** The texts of the keys that the row has had. */
  Stream<String> keys() {
    return stops.stream().map(stop -> stop.key().text());
  }

  Stop last() {
    return stops.get(stops.size() - 1);
  }

  boolean moved() {
    return stops.size() > 1;
  }

  boolean isEdited(Column column) {
    return edited.contains(column.name().toLowerCase(Locale.ROOT));
  }

  boolean isErased(Column column) {
    return erased.contains(column.name().toLowerCase(Locale.ROOT));
  }

  boolean isUnseen(Column column) {
    return unseen.contains(column.name().toLowerCase(Locale.ROOT));
  }
}
