package io.afterword.core.internal.guard;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.guard.RowCourse.Stop;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.RowRuns;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Follows changes' rows through the notes, and reads them where they are now. */
record RowTracker(Definition definition, Stores stores, TableRows rows) {

  /**
   * One row as it was found.
   *
   * @param values null if there is no such row, or it is locked
   */
  record Sighting(RowCourse course, @Nullable Fingerprint values, boolean locked) {}

  RowTracker(Definition definition, Stores stores) {
    this(definition, stores, stores.dialect().rows(definition));
  }

  /**
   * The latest runs that were done at the keys of these courses since they began, by the keys'
   * text.
   */
  Map<String, RowRuns.Done> latestDone(Session session, List<RowCourse> courses)
      throws SQLException {
    Set<String> keys = courses.stream().flatMap(RowCourse::keys).collect(toSet());
    long since =
        courses.stream()
            .flatMap(course -> course.arrivals().stream())
            .reduce(Long.MAX_VALUE, Math::min);
    return stores.rowRuns(definition.mailboxIds()).latestDone(session, keys, since);
  }

  /** The course of each change's row, in the order of the list. */
  List<RowCourse> courses(Session session, List<? extends Candidate> candidates)
      throws SQLException {
    List<Stop> starts = candidates.stream().map(RowTracker::start).toList();
    long earliest = starts.stream().mapToLong(Stop::since).min().orElse(0);
    Map<Long, List<Note>> known = new HashMap<>();
    Set<Long> asked = new HashSet<>();
    Set<Long> wanted = starts.stream().map(Stop::keyHash).collect(toSet());
    while (true) {
      known.putAll(stores.notes().after(session, wanted, earliest));
      asked.addAll(wanted);
      List<RowCourse> courses = new ArrayList<>(starts.size());
      wanted = new HashSet<>();
      for (int i = 0; i < starts.size(); i++) {
        RowCourse course = RowCourse.of(starts.get(i), candidates.get(i).editsAfter(), known);
        courses.add(course);
        if (course.moved() && !asked.contains(course.last().keyHash())) {
          wanted.add(course.last().keyHash());
        }
      }
      if (wanted.isEmpty()) {
        return courses;
      }
    }
  }

  /**
   * Reads these columns of each change's row. The notes are read after the row, so that they tell
   * of all that was committed by then. With {@code lock}, nothing more happens to it until commit.
   */
  List<Sighting> find(
      Session session,
      List<? extends Candidate> candidates,
      List<Column> columns,
      boolean lock,
      Silence silence)
      throws SQLException {
    return find(
        session,
        candidates,
        candidates.stream().map(RowTracker::start).toList(),
        columns,
        lock,
        silence);
  }

  private List<Sighting> find(
      Session session,
      List<? extends Candidate> candidates,
      List<Stop> places,
      List<Column> columns,
      boolean lock,
      Silence silence)
      throws SQLException {
    List<RowKey> keys = places.stream().map(Stop::key).toList();
    Map<Integer, Fingerprint> values = rows.fingerprints(session, keys, columns, lock);
    Set<Integer> locked =
        lock && values.size() < keys.size() ? present(session, keys, values.keySet()) : Set.of();
    List<RowCourse> courses =
        silence.holds(session)
            ? places.stream().map(start -> RowCourse.of(start, 0, Map.of())).toList()
            : courses(session, candidates);
    List<Sighting> found = new ArrayList<>(keys.size());
    List<Integer> elsewhere = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      RowCourse course = courses.get(i);
      found.add(new Sighting(course, values.get(i), locked.contains(i)));
      if (!course.gone() && course.last().since() != places.get(i).since()) {
        elsewhere.add(i);
      }
    }
    if (!elsewhere.isEmpty()) {
      List<? extends Candidate> moved = elsewhere.stream().map(candidates::get).toList();
      List<Stop> next = elsewhere.stream().map(i -> courses.get(i).last()).toList();
      List<Sighting> again = find(session, moved, next, columns, lock, silence);
      for (int i = 0; i < again.size(); i++) {
        found.set(elsewhere.get(i), again.get(i));
      }
    }
    return found;
  }

  /** Of the rows that could not be locked, those that exist. */
  private Set<Integer> present(Session session, List<RowKey> keys, Set<Integer> held)
      throws SQLException {
    List<Integer> missing =
        IntStream.range(0, keys.size()).filter(i -> !held.contains(i)).boxed().toList();
    List<RowKey> sought = missing.stream().map(keys::get).toList();
    Set<Integer> found = rows.fingerprints(session, sought, List.of(), false).keySet();
    return found.stream().map(missing::get).collect(toSet());
  }

  private static Stop start(Candidate candidate) {
    return new Stop(candidate.key(), candidate.change().keyHash(), candidate.change().place());
  }
}
