package io.afterword.messaging;

import static java.util.stream.Collectors.joining;

import io.afterword.Operation;
import io.afterword.core.internal.mariadb.ColumnSql;
import io.afterword.core.internal.mariadb.MariaDbDialect;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.Table;
import java.util.List;
import java.util.function.Function;

/**
 * A stream fitted to its table as that is now.
 *
 * <p>The table of changes has a row for each image: sign 1 for a new one and -1 for an old one,
 * both marked as paired if an update made them. Sign 0 carries nothing. Values are kept as bytes
 * that do not depend on a column's length or precision, so no ALTER TABLE can make one unfit.
 *
 * @param key empty if rows have no identity
 * @param acceptedGaps the foreign keys whose cascades are left uncaptured
 */
record StreamLayout(
    String name, boolean appendOnly, Table table, List<Column> key, List<String> acceptedGaps) {
  static final String ID = "metadata$id";
  static final String SIGN = "metadata$sign";
  static final String PAIRED = "metadata$paired";

  /** The id of a permanent row: into an empty table InnoDB may insert in bulk, under a lock. */
  static final int SENTINEL = 1;

  /** Marks text that is stored in its column's character set. No UTF-8 starts with this byte. */
  private static final String UNCONVERTED = "X'FF'";

  static String changes(String stream) {
    return "afterword_changes_" + stream;
  }

  static String view(String stream) {
    return "afterword_stream_" + stream;
  }

  static String procedure(String stream) {
    return "afterword_consume_" + stream;
  }

  /** The endings keep these apart from the hooks of any trigger. */
  static String hook(String stream, Operation operation) {
    return view(stream) + "_a" + Character.toLowerCase(operation.name().charAt(0));
  }

  /** What stands for the stream in the names of its hooks on parent tables. */
  static String owner(String stream) {
    return "stream$" + stream;
  }

  /** The hook that a table without a key needs before an update. */
  static String countingHook(String stream) {
    return view(stream) + "_bu";
  }

  String changesSql() {
    return MariaDbDialect.quote(changes(name));
  }

  /** The operations that are captured. */
  List<Operation> operations() {
    return appendOnly ? List.of(Operation.INSERT) : List.of(Operation.values());
  }

  List<Column> columns() {
    return table.columns();
  }

  /** Something for each column, separated by commas. */
  String list(Function<Column, String> item) {
    return columns().stream().map(item).collect(joining(", "));
  }

  /** A stored value can be read only while its column has the same signature. */
  static String signature(Column column) {
    return ("binary".equals(column.collation()) ? ColumnKind.BINARY : column.kind())
        + " "
        + column.name();
  }

  /** The bytes to store for a row's value. Text that Unicode cannot hold is kept as it is. */
  static String encode(String row, Column column) {
    String value = row + "." + column.sql();
    if (ColumnSql.mayLackUnicode(column)) {
      return "IF(%s, CONCAT(%s, CAST(%s AS BINARY)), CAST(%s AS BINARY))"
          .formatted(
              ColumnSql.lacksUnicode(value), UNCONVERTED, value, ColumnSql.wire(row, column));
    }
    return switch (column.kind()) {
      case BINARY -> value;
      case VECTOR -> "CAST(" + value + " AS BINARY)"; // A UNION refuses a bare one.
      default -> ColumnSql.wire(row, column);
    };
  }

  /** The stored value, to assign to a column like its own. */
  static String decode(String row, Column column) {
    return column.kind().isBytes()
        ? row + "." + column.sql()
        : ColumnSql.fromWire(text(row, column), column);
  }

  /** The stored value as the nearest type that a cast can give. */
  static String typed(String row, Column column) {
    return switch (column.kind()) {
      case BINARY, VECTOR -> decode(row, column);
      case DATE, TIME, DATETIME, TIMESTAMP ->
          "CAST(%s AS %s)"
              .formatted(decode(row, column), column.type().replace("timestamp", "datetime"));
      case FLOAT -> "CAST(" + decode(row, column) + " AS FLOAT)";
      default -> ColumnSql.keyFromWire(text(row, column), column);
    };
  }

  private static String text(String row, Column column) {
    String bytes = row + "." + column.sql();
    String text = "CONVERT(" + bytes + " USING utf8mb4)";
    return ColumnSql.mayLackUnicode(column)
        ? "IF(LEFT(%1$s, 1) = %2$s, CONVERT(SUBSTRING(%1$s, 2) USING %3$s), CONVERT(%4$s USING %3$s))"
            .formatted(bytes, UNCONVERTED, ColumnSql.charset(column), text)
        : text;
  }
}
