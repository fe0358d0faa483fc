package io.afterword.core.internal.schema;

import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.core.internal.util.Hashes;
import io.afterword.core.internal.util.Json;
import java.util.List;
import java.util.Set;

/**
 * What a trigger captures, by name, before it is checked against the schema. It is stored, so that
 * any process can operate the trigger without its handler. An absent expression or counter is
 * empty.
 *
 * @param firstName the name that its id and its hooks' names come from, which a rename keeps
 * @param formerly the name that it says it had before; empty if it says none
 * @param combines the digests of the {@link Versions} that it is made of; empty for one version
 */
public record Declaration(
    String name,
    String firstName,
    String formerly,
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
    List<String> acceptedGaps,
    List<String> combines) {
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
        head.size() > 7 ? head.get(7) : head.get(0),
        head.size() > 8 ? head.get(8) : "",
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
        parts.size() > 6 ? parts.get(6) : List.of(),
        parts.size() > 7 ? parts.get(7) : List.of());
  }

  public String toJson() {
    return Json.write(
        List.of(
            List.of(name, table, when, orderBy, priority, mailboxes, counter, firstName, formerly),
            on.stream().sorted().toList(),
            columns,
            watch,
            writes,
            options.stream().sorted().toList(),
            acceptedGaps,
            combines));
  }

  /** The digests of the versions whose changes its hooks capture. */
  public List<String> versions() {
    return combines.isEmpty() ? List.of(Long.toHexString(Hashes.of(toJson()))) : combines;
  }

  /** Whether its hooks capture the changes of a version. */
  public boolean serves(Declaration version) {
    return versions().containsAll(version.versions());
  }

  /** Whether it has this name, or says that it had. */
  public boolean isKnownAs(String other) {
    return name.equalsIgnoreCase(other) || (!other.isEmpty() && formerly.equalsIgnoreCase(other));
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

  public MailboxIds mailboxIds() {
    return new MailboxIds(MailboxIds.triggerId(firstName), mailboxes);
  }
}
