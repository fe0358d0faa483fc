package io.afterword.core.internal.schema;

import io.afterword.Operation;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A declaration that fits the live table.
 *
 * @param captured the columns of an image, key first
 * @param watch empty unless updates fire the trigger
 */
public record Definition(
    Declaration declaration,
    Table table,
    List<Column> captured,
    List<Column> watch,
    List<Column> writes,
    @Nullable SqlExpression when,
    @Nullable SqlExpression orderBy,
    @Nullable SqlExpression priority) {
  /** An image above this many bytes is replaced by its key, and its values are kept apart. */
  public static final int MAX_IMAGE_BYTES = 256 * 1024;

  public String name() {
    return declaration.name();
  }

  /** The name that its hooks go by. */
  public String firstName() {
    return declaration.firstName();
  }

  public MailboxIds mailboxIds() {
    return declaration.mailboxIds();
  }

  public Layout layout() {
    List<String> watched = watch.stream().map(Column::name).toList();
    return new Layout(
        captured.stream().map(Column::name).toList(),
        captured.stream().map(Column::kind).toList(),
        table.key().size(),
        new Layout.Firing(declaration.when(), declaration.orderBy(), watched));
  }

  public boolean fires(Operation operation) {
    return declaration.on().contains(operation);
  }

  /** The columns that a result can depend on: the watched ones, and the others that writers set. */
  public List<Column> inputs() {
    return captured.stream()
        .filter(column -> !column.is(Column.Trait.VOLATILE))
        .filter(
            column ->
                !table.key().contains(column)
                    || (watch.contains(column) && declaration.watches(column.name())))
        .filter(
            column ->
                watch.contains(column)
                    || !(declaration.sets(column.name()) || column.is(Column.Trait.AUTO_UPDATED)))
        .toList();
  }

  /** The watched columns in which another trigger's column update counts as a change. */
  public List<Column> watchedByName() {
    return watch.stream().filter(column -> declaration.watches(column.name())).toList();
  }

  /**
   * The watched columns that its own column update changes only through a trigger of the user's.
   */
  public List<Column> watchedInOwnWrites() {
    return watch.stream()
        .filter(column -> !writes.isEmpty() && !writes.contains(column))
        .filter(
            column -> !column.is(Column.Trait.GENERATED) && !column.is(Column.Trait.AUTO_UPDATED))
        .toList();
  }

  public boolean isRepeatable() {
    return declaration.has(Declaration.Option.REPEATABLE);
  }

  /** Whether {@code when} asks what the row was before, so that a change is an event. */
  public boolean isAboutEvents() {
    return when != null && when.references().stream().anyMatch(SqlExpression.Reference::old);
  }

  /** The operation of a change that stands for a row as it is, such as a backfill's. */
  public Operation operationOnCurrentRow() {
    return fires(Operation.INSERT) ? Operation.INSERT : Operation.UPDATE;
  }

  /** Whether the hooks note what becomes of a row, so that results and replays can be judged. */
  public boolean tracksRows() {
    return (!writes.isEmpty() || isRepeatable())
        && (fires(Operation.INSERT) || fires(Operation.UPDATE));
  }

  /**
   * Whether inserts that fire are noted too. A search would not find them: under an ordering key
   * they can be in any order group, and the rows of one partition say nothing of another's.
   */
  public boolean notesEveryInsert() {
    return tracksRows() && (orderBy != null || table.partitioned() || !fires(Operation.INSERT));
  }

  /** Whether key changes are noted: to follow the row, or to keep the order of its old key. */
  public boolean notesMoves() {
    return tracksRows() || firesAfterOthers();
  }

  /**
   * Whether deletes are noted. Under an ordering key, the key's next row may be in another order
   * group.
   */
  public boolean notesDeletes() {
    return tracksRows() || (orderBy != null && fires(Operation.DELETE));
  }

  /** The columns in which a change can put the row's next change in another order group. */
  public List<Column> orderedBy() {
    return orderBy == null || !firesAfterOthers() ? List.of() : orderBy.columns(table);
  }

  /**
   * Whether notes can show that a row or key, so written, has earlier changes in another order
   * group.
   */
  public boolean mayChangeGroups(Operation operation) {
    if (orderBy != null) {
      return notesMoves() || notesDeletes();
    }
    boolean updates = fires(Operation.UPDATE);
    return notesMoves() && (operation == Operation.INSERT ? updates : when != null || !updates);
  }

  /** The operations that need a database trigger, with INSERT last, so no row is half captured. */
  public List<Operation> hooks() {
    return Stream.of(Operation.DELETE, Operation.UPDATE, Operation.INSERT)
        .filter(
            operation ->
                fires(operation)
                    || tracksRows()
                    || (operation == Operation.UPDATE && firesAfterOthers()))
        .toList();
  }

  /** Whether one row can have several changes. */
  private boolean firesAfterOthers() {
    return fires(Operation.UPDATE) || declaration.on().size() > 1;
  }

  /** The same, but its images also have the columns that it writes. */
  public Definition capturingWrites() {
    List<Column> both = Stream.concat(captured.stream(), writes.stream()).distinct().toList();
    return new Definition(declaration, table, both, watch, writes, null, null, null);
  }
}
