package io.afterword.core.internal.h2;

import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.WireValues;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** All that H2 does differently for each type of column. */
final class H2Types {
  private H2Types() {}

  static ColumnKind kind(String type) {
    return switch (type) {
      case "TINYINT", "SMALLINT", "INTEGER", "BIGINT" -> ColumnKind.INTEGER;
      case "NUMERIC", "DECFLOAT" -> ColumnKind.DECIMAL;
      case "REAL" -> ColumnKind.FLOAT;
      case "DOUBLE PRECISION" -> ColumnKind.DOUBLE;
      case "BOOLEAN" -> ColumnKind.BOOLEAN;
      case "BINARY", "BINARY VARYING", "BINARY LARGE OBJECT", "GEOMETRY" -> ColumnKind.BINARY;
      case "DATE" -> ColumnKind.DATE;
      case "TIME" -> ColumnKind.TIME;
      case "TIMESTAMP" -> ColumnKind.DATETIME;
      case "TIMESTAMP WITH TIME ZONE" -> ColumnKind.TIMESTAMP;
      default -> ColumnKind.TEXT;
    };
  }

  /** A parameter with the column's type, which H2 cannot tell inside many functions. */
  static String parameter(Column column) {
    String type =
        switch (column.kind()) {
          case INTEGER -> "BIGINT";
          case DECIMAL -> "DECFLOAT";
          case FLOAT -> "REAL";
          case DOUBLE -> "DOUBLE PRECISION";
          case TEXT -> "VARCHAR";
          case BINARY, VECTOR -> "VARBINARY";
          case BOOLEAN, DATE -> column.kind().name();
          case TIME -> "TIME(9)";
          case DATETIME -> "TIMESTAMP(9)";
          case TIMESTAMP -> "TIMESTAMP(9) WITH TIME ZONE";
        };
    return "CAST(? AS " + type + ")";
  }

  /** Unlike a handler's value, a stored one is never refused. */
  static @Nullable String wire(Column column, @Nullable Object value) {
    return switch (column.kind()) {
      case BINARY, BOOLEAN, TIMESTAMP -> WireValues.encode(column, value);
      default -> Objects.toString(value, null);
    };
  }
}
