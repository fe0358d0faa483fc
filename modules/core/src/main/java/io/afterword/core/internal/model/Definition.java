package io.afterword.core.internal.model;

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

  /** An image above this many bytes is replaced by its key. */
  public static final int MAX_IMAGE_BYTES = 256 * 1024;

  public String name() {
    return declaration.name();
  }

  public Lanes lanes() {
    return declaration.lanes();
  }

  public Layout layout() {
    return Layout.of(captured, table.key().size());
  }

  public boolean fires(Operation operation) {
    return declaration.on().contains(operation);
  }

  /** The columns that a result can depend on: the watched ones, and the others that writers set. */
  public List<Column> inputs() {
    return captured.stream()
        .filter(
            column ->
                watch.contains(column)
                    || !(table.key().contains(column)
                        || writes.contains(column)
                        || column.is(Column.Trait.AUTO_UPDATED)))
        .toList();
  }

  /**
   * Whether deletes and key changes are noted, to keep a result or a replay off another row with
   * its key.
   */
  public boolean notesDepartures() {
    return !writes.isEmpty() || declaration.has(Declaration.Option.REPEATABLE);
  }

  /** The operations that need a database trigger, with INSERT last, so no row is half captured. */
  public List<Operation> hooks() {
    return Stream.of(Operation.DELETE, Operation.UPDATE, Operation.INSERT)
        .filter(
            operation -> fires(operation) || (notesDepartures() && operation != Operation.INSERT))
        .toList();
  }
}
