package io.afterword.core.internal.model;

import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import java.util.List;
import java.util.Set;

/**
 * What a trigger captures, by name, before it is checked against the schema. It is stored, so that
 * any process can operate the trigger without its handler. An absent expression or counter is
 * empty.
 */
public record Declaration(
    String name,
    String table,
    Set<Operation> on,
    List<String> columns,
    List<String> watch,
    List<String> writes,
    String counter,
    String when,
    String orderBy,
    String priority,
    int mailboxes,
    Set<Option> options,
    List<String> acceptedGaps) {

  /** In a list of columns: all of them. */
  public static final String ALL = "*";

  /** Switches that matter outside the engine that runs the handler. */
  public enum Option {
    REPEATABLE,
    CLEAR_ON_CHANGE,
    STRICT,
    /** Its writes only show how a change ended; what its handler does is an effect. */
    MARKS_ONLY
  }

  public static Declaration parse(String json) {
    List<List<String>> parts = Json.readNested(json);
    List<String> head = parts.get(0);
    return new Declaration(
        head.get(0),
        head.get(1),
        parts.get(1).stream().map(Operation::valueOf).collect(toSet()),
        parts.get(2),
        parts.get(3),
        parts.get(4),
        head.size() > 6 ? head.get(6) : "",
        head.get(2),
        head.get(3),
        head.get(4),
        Integer.parseInt(head.get(5)),
        parts.get(5).stream().map(Option::valueOf).collect(toSet()),
        parts.size() > 6 ? parts.get(6) : List.of());
  }

  public String toJson() {
    List<List<?>> parts =
        List.of(
            List.of(name, table, when, orderBy, priority, mailboxes, counter),
            on.stream().sorted().toList(),
            columns,
            watch,
            writes,
            options.stream().sorted().toList(),
            acceptedGaps);
    return Json.write(parts);
  }

  public boolean has(Option option) {
    return options.contains(option);
  }

  /** Whether its handler can answer with values for columns. */
  public boolean hasResults() {
    return !writes.isEmpty() && !has(Option.MARKS_ONLY);
  }

  /** Whether the column is captured by its name, and not only through {@link #ALL}. */
  public boolean captures(String column) {
    return watches(column) || columns.stream().anyMatch(column::equalsIgnoreCase);
  }

  /** Whether the column is watched by its name. */
  public boolean watches(String column) {
    return watch.stream().anyMatch(column::equalsIgnoreCase);
  }

  /** Whether its write-backs set the column. */
  public boolean sets(String column) {
    return counter.equalsIgnoreCase(column) || writes.stream().anyMatch(column::equalsIgnoreCase);
  }

  public Lanes lanes() {
    return new Lanes(Lanes.triggerId(name), mailboxes);
  }
}
