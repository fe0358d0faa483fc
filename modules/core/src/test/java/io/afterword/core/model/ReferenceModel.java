package io.afterword.core.model;

import static io.afterword.core.RunStatus.DEAD;
import static io.afterword.core.RunStatus.DONE;
import static io.afterword.core.RunStatus.SUPERSEDED;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.RunStatus;
import io.afterword.core.TriggerSettings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The rule for results, written as plainly as it reads. It sees every write as it happens, so it
 * needs no notes. A change's result is its own number in x and in y.
 */
final class ReferenceModel {
  static final long FAILED = -1;
  static final List<String> WRITES = List.of("x", "y");

  /** One row, whatever keys it has. NULLs are left out of its values. */
  static final class Life {
    Map<String, Long> values = Map.of();

    /** Whether it must still get a change that no write has captured. */
    boolean owed;

    boolean truncated;
  }

  enum Kind {
    LIVE,
    FRESH,
    AFTER_ERASURE
  }

  static final class Entry {
    long id;
    Kind kind = Kind.LIVE;
    Life row;
    Operation operation;
    Map<String, Long> before = Map.of();
    Map<String, Long> values = Map.of();
    Mix.Version version;
    final Set<String> edited = new HashSet<>();
    RunStatus status;
    boolean needed = true;
    final Map<String, Boolean> erased = new HashMap<>();
    boolean called;
    boolean retried;
    boolean late;

    Set<Long> keys() {
      return Stream.of(before.get("id"), values.get("id"))
          .filter(Objects::nonNull)
          .collect(toSet());
    }
  }

  final Map<Long, Life> rows = new TreeMap<>();
  final NavigableMap<Long, Entry> changes = new TreeMap<>();
  final List<Long> ledger = new ArrayList<>();
  Mix.Version version;

  /** A committed write, after which a deleted row is empty. Returns what it must have captured. */
  Optional<Entry> write(Life row, Map<String, Long> after) {
    Map<String, Long> before = row.values;
    rows.remove(before.getOrDefault("id", -1L));
    row.values = after;
    if (!after.isEmpty()) {
      rows.put(after.get("id"), row);
    }
    Operation operation =
        before.isEmpty() ? Operation.INSERT : after.isEmpty() ? Operation.DELETE : Operation.UPDATE;
    List<String> edited =
        operation == Operation.UPDATE ? differing(WRITES, before, after) : List.of();
    for (Entry earlier : of(row).toList()) {
      earlier.edited.addAll(edited);
      edited.forEach(column -> earlier.erased.put(column, !after.containsKey(column)));
    }

    Entry change = new Entry();
    change.row = row;
    change.operation = operation;
    change.version = version;
    if (fires(operation, before, after)) {
      change.before = before;
      change.values = operation == Operation.DELETE ? before : after;
      row.owed = false;
      return Optional.of(change);
    } else if (version.mix() == Mix.REPEATABLE_WITH_OVERWRITES
        && !after.keySet().containsAll(edited)) {
      change.kind = Kind.AFTER_ERASURE;
      // A dead letter stands in for that run, and an operator may discard it.
      row.owed = of(row).allMatch(earlier -> earlier.status != null && earlier.status != DEAD);
      return Optional.of(change);
    }
    return Optional.empty();
  }

  void truncate() {
    rows.values()
        .forEach(
            row -> {
              row.values = Map.of();
              row.truncated = true;
            });
    rows.clear();
  }

  /** The engine has made a change to follow one that it superseded. */
  void madeFresh(long id, long cause) {
    Entry change = new Entry();
    change.id = id;
    change.kind = Kind.FRESH;
    change.row = changes.get(cause).row;
    change.version = version;
    change.edited.addAll(changes.get(cause).edited);
    change.needed = later(changes.get(cause)).noneMatch(other -> other.kind == Kind.LIVE);
    changes.put(id, change);
  }

  void called(long id, Change<Row> call) {
    Entry change = changes.get(id);
    assertThat(change).as("only committed changes are handled").isNotNull();
    assertThat(change.status).as("a change that has ended is not called").isNull();
    Map<String, Long> given = numbers(call.row());
    if (change.kind != Kind.LIVE) {
      assertThat(change.needed).as("no second call for values that have a change").isTrue();
      change.values = given;
      change.row.owed = false;
    } else {
      assertThat(given)
          .as("change %s has its own values", id)
          .isEqualTo(captured(change, change.values));
      assertThat(call.before() == null ? Map.of() : numbers(call.before()))
          .isEqualTo(
              change.operation == Operation.UPDATE ? captured(change, change.before) : Map.of());
      if (!change.called && !change.retried) {
        checkOrder(change);
      }
    }
    change.called = true;
  }

  void ended(long id, RunStatus status) {
    Entry change = changes.get(id);
    change.status = status;
    TriggerSettings settings = version.settings();
    switch (status) {
      case COALESCED -> assertThat(settings.latestOnly() && changes.lastKey() > id).isTrue();
      case EXPIRED -> assertThat(settings.expiry()).isPresent();
      case DISCARDED -> {}
      case DEAD -> {
        if (!version.mix().isLedger() && lands(change)) {
          set(change, Map.of("y", FAILED));
        }
      }
      case DONE, SUPERSEDED -> answered(change, status);
    }
  }

  /** Whether a later change of the row has been handled. */
  boolean isPassed(Entry change) {
    return later(change).anyMatch(other -> other.status == DONE);
  }

  void checkTheEnd() {
    assertThat(changes.values())
        .as("every change has ended")
        .allMatch(
            change -> change.kind != Kind.LIVE || (change.status != null && change.status != DEAD));
    assertThat(rows.values()).as("new values have had a change").noneMatch(row -> row.owed);
  }

  private void answered(Entry change, RunStatus status) {
    assertThat(change.called).as("change %s was called", change.id).isTrue();
    if (version.mix().isLedger()) {
      assertThat(status).as("an effect is never dropped").isEqualTo(DONE);
      assertThat(isPassed(change) && !change.late)
          .as("effect %s is out of order", change.id)
          .isFalse();
      ledger.add(change.id);
      return;
    }
    assertThat(status)
        .as("the ending of change %s", change.id)
        .isEqualTo(lands(change) ? DONE : SUPERSEDED);
    if (status == DONE) {
      set(change, Map.of("x", change.id, "y", change.id));
    } else if (!change.row.values.isEmpty()
        && version.mix() != Mix.EVENT
        && version.mix() != Mix.CONDITION
        && later(change).findAny().isEmpty()) {
      change.row.owed = true;
    }
  }

  private boolean lands(Entry change) {
    if (change.row.values.isEmpty() || (change.retried && isPassed(change))) {
      return false;
    }
    Map<String, Long> seen =
        change.kind == Kind.LIVE ? captured(change, change.values) : change.values;
    List<String> watch =
        version.mix() == Mix.ADDED_COLUMN && change.kind == Kind.LIVE
            ? change.version.watch()
            : version.watch();
    boolean changed = !differing(watch, seen, change.row.values).isEmpty();
    return version.mix() == Mix.EVENT
        ? !((changed || change.retried) && later(change).findAny().isPresent())
        : !changed;
  }

  private void set(Entry change, Map<String, Long> result) {
    Map<String, Long> values = new TreeMap<>(change.row.values);
    boolean any = false;
    for (String column : result.keySet()) {
      boolean edited =
          (change.edited.contains(column)
                  && !(change.retried
                      && version.mix() == Mix.REPEATABLE_WITH_OVERWRITES
                      && change.erased.getOrDefault(column, false)))
              || (change.kind == Kind.AFTER_ERASURE && values.containsKey(column));
      if (!edited || version.overwrites().contains(column)) {
        values.put(column, result.get(column));
        any = true;
      }
    }
    if (any && version.mix().counts()) {
      values.merge("hits", 1L, Long::sum);
    }
    change.row.values = values;
  }

  private boolean fires(Operation operation, Map<String, Long> before, Map<String, Long> after) {
    if (!version.on().contains(operation) || !version.when().test(before, after)) {
      return false;
    }
    return operation != Operation.UPDATE
        || !before.get("id").equals(after.get("id"))
        || !differing(version.watch(), before, after).isEmpty()
        || !version.when().test(before, before);
  }

  /** The changes of one row, of one key and of one ordering key come in commit order. */
  private void checkOrder(Entry change) {
    boolean grouped = version.mix() == Mix.ORDERING_KEY;
    for (Entry earlier : changes.headMap(change.id, false).values()) {
      boolean sameKey =
          !Collections.disjoint(earlier.keys(), change.keys())
              && !(earlier.row.truncated && version.mix().name().endsWith("ORDERING_KEY"));
      boolean sameGroup =
          grouped && Objects.equals(earlier.values.get("g"), change.values.get("g"));
      if (earlier.kind == Kind.LIVE && (earlier.row == change.row || sameKey || sameGroup)) {
        boolean ended =
            version.settings().strict()
                ? earlier.status != null && earlier.status != DEAD
                : earlier.status != null || earlier.retried;
        assertThat(ended)
            .as("change %s has ended before %s is called", earlier.id, change.id)
            .isTrue();
      }
    }
  }

  private Stream<Entry> of(Life row) {
    return changes.values().stream().filter(change -> change.row == row);
  }

  private Stream<Entry> later(Entry change) {
    return of(change.row).filter(other -> other.id > change.id);
  }

  private static Map<String, Long> captured(Entry change, Map<String, Long> values) {
    Map<String, Long> captured = new TreeMap<>(values);
    if (change.version.mix() != Mix.ADDED_COLUMN) {
      captured
          .keySet()
          .removeIf(
              column ->
                  !column.equals("id")
                      && !change.version.watch().contains(column)
                      && !change.version.captured().contains(column));
    }
    return captured;
  }

  private static Map<String, Long> numbers(Row row) {
    Map<String, Long> numbers = new TreeMap<>();
    row.columns().stream()
        .filter(column -> row.get(column) != null)
        .forEach(column -> numbers.put(column, row.get(column, Long.class)));
    return numbers;
  }

  private static List<String> differing(
      List<String> columns, Map<String, Long> one, Map<String, Long> other) {
    return columns.stream()
        .filter(column -> !Objects.equals(one.get(column), other.get(column)))
        .toList();
  }
}
