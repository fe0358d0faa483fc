package io.afterword.core.internal.model;

import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import java.util.List;
import java.util.Set;

/**
 * What a trigger captures, by name, before it is checked against the schema. It is stored, so that
 * any process can operate the trigger without its handler. Absent expressions are empty.
 */
public record Declaration(
    String name,
    String table,
    Set<Operation> on,
    List<String> columns,
    List<String> watch,
    List<String> writes,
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
    STRICT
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
            List.of(name, table, when, orderBy, priority, mailboxes),
            on.stream().sorted().toList(),
            columns,
            watch,
            writes,
            options.stream().sorted().toList(),
            acceptedGaps);
    // Without the last part it is the text that release 0.1 stored.
    return Json.write(acceptedGaps.isEmpty() ? parts.subList(0, 6) : parts);
  }

  public boolean has(Option option) {
    return options.contains(option);
  }

  public Lanes lanes() {
    return new Lanes(Lanes.triggerId(name), mailboxes);
  }
}
