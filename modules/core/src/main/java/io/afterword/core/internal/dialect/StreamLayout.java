package io.afterword.core.internal.dialect;

import static io.afterword.core.internal.jdbc.SqlText.commas;

import io.afterword.Operation;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.Table;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A change stream fitted to its table as that is now.
 *
 * <p>The table of changes has a row for each image: sign 1 for a new one and -1 for an old one,
 * both marked as paired if an update made them. Sign 0 carries nothing.
 *
 * @param table its key is empty if rows have no identity
 * @param acceptedGaps the foreign keys whose cascades are left uncaptured
 */
public record StreamLayout(
    String name, boolean appendOnly, Table table, List<String> acceptedGaps) {
  public static String view(String stream) {
    return "afterword_stream_" + stream;
  }

  /** The endings keep these apart from the hooks of any trigger. */
  public static String hook(String stream, Operation operation) {
    return view(stream) + "_a" + Character.toLowerCase(operation.name().charAt(0));
  }

  /** What stands for the stream in the names of its hooks on parent tables. */
  public static String owner(String stream) {
    return "stream$" + stream;
  }

  /** The hook that a table without a key needs before an update. */
  public static String countingHook(String stream) {
    return view(stream) + "_bu";
  }

  /** Whether a hook is one of the stream's, on its own table or on a parent. */
  public static boolean owns(String stream, String hook) {
    return Stream.of(Operation.values()).anyMatch(each -> hook.equals(hook(stream, each)))
        || hook.equals(countingHook(stream))
        || ParentHooks.belongsTo(owner(stream), hook);
  }

  /** A stored value can be read only while its column has the same signature. */
  public static String signature(Column column) {
    return ("binary".equals(column.collation()) ? ColumnKind.BINARY : column.kind())
        + " "
        + column.name();
  }

  /** The operations that are captured. */
  public List<Operation> operations() {
    return appendOnly ? List.of(Operation.INSERT) : List.of(Operation.values());
  }

  public List<Column> columns() {
    return table.columns();
  }

  /** Something for each column, separated by commas. */
  public String list(Function<Column, String> item) {
    return commas(columns(), item);
  }

  public List<Column> key() {
    return table.key();
  }
}
