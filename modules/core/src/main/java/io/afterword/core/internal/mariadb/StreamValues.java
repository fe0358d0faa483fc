package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.spi.shared.StreamDeclaration;

/**
 * How a stream's table of changes holds values: as bytes that do not depend on a column's length or
 * precision, so no ALTER TABLE can make one unfit.
 */
final class StreamValues {
  /** The id of a permanent row: into an empty table InnoDB may insert in bulk, under a lock. */
  static final int SENTINEL = 1;

  /** Marks text that is stored in its column's character set. No UTF-8 starts with this byte. */
  private static final String UNCONVERTED = "X'FF'";

  private StreamValues() {}

  static String table(String stream) {
    return MariaDbDialect.quote(StreamDeclaration.changes(stream));
  }

  /** The bytes to store for a row's value. Text that Unicode cannot hold is kept as it is. */
  static String encode(String row, Column column) {
    String value = column.in(row);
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
    return column.kind().isBytes() ? column.in(row) : ColumnSql.fromWire(text(row, column), column);
  }

  /** The stored value as the nearest type that a cast can give. */
  static String typed(String row, Column column) {
    return switch (column.kind()) {
      case BINARY, VECTOR -> decode(row, column);
      case DATE, TIME, DATETIME, TIMESTAMP -> ColumnSql.asOwnType(decode(row, column), column);
      case FLOAT -> "CAST(" + decode(row, column) + " AS FLOAT)";
      default -> ColumnSql.keyFromWire(text(row, column), column);
    };
  }

  /**
   * Whether the stored value in {@code c} is a parameter's key part, which is given as wire text.
   */
  static String matches(Column column) {
    String stored = "c." + column.sql();
    return column.kind() == ColumnKind.BINARY
        ? stored + " = " + asKey("?", column)
        : asKey("CONVERT(" + stored + " USING utf8mb4)", column) + " = " + asKey("?", column);
  }

  /** As a value of the column's type, so that all spellings of a key are equal. */
  private static String asKey(String text, Column column) {
    String value = ColumnSql.keyFromWire(text, column);
    if (column.kind() == ColumnKind.TIMESTAMP) {
      return "CAST(" + text + " AS DECIMAL(24,6))";
    }
    return column.type().matches("(date|time|uuid|inet|binary).*")
        ? ColumnSql.asOwnType(value, column)
        : value;
  }

  private static String text(String row, Column column) {
    String bytes = column.in(row);
    String text = "CONVERT(" + bytes + " USING utf8mb4)";
    return ColumnSql.mayLackUnicode(column)
        ? "IF(LEFT(%1$s, 1) = %2$s, CONVERT(SUBSTRING(%1$s, 2) USING %3$s), CONVERT(%4$s USING %3$s))"
            .formatted(bytes, UNCONVERTED, ColumnSql.charset(column), text)
        : text;
  }
}
