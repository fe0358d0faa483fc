package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.jdbc.SqlText.allOf;
import static io.afterword.core.internal.jdbc.SqlText.commas;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.Table;
import java.util.List;
import java.util.regex.Pattern;

/** The expressions that carry a column's values exactly. {@code row} is an alias, NEW or OLD. */
final class ColumnSql {
  /** From MariaDB 11.7 on, FROM_UNIXTIME(0) is NULL. */
  private static final String EPOCH = "FROM_UNIXTIME(1.000000) - INTERVAL 1 SECOND";

  private static final Pattern PLAIN_NUMBER =
      Pattern.compile("((tiny|small|medium|big)?int|decimal)(\\([\\d,]+\\))?( unsigned)?");

  private ColumnSql() {}

  /**
   * The value as an item of a JSON image. Bare, many types would fail the writer or lose digits.
   */
  static String wire(String row, Column column) {
    String value = column.in(row);
    return switch (column.kind()) {
      case INTEGER, DECIMAL, BOOLEAN -> value + " + 0";
      case FLOAT, DOUBLE -> "CAST(" + value + " AS DOUBLE)";
      case TEXT -> orInvalid(row, column, text(value)) + " COLLATE utf8mb4_bin";
      case BINARY, VECTOR -> "HEX(" + value + ")";
      case DATE, TIME, DATETIME -> value;
      case TIMESTAMP -> "IF(%1$s IS NULL, NULL, IFNULL(UNIX_TIMESTAMP(%1$s), 0))".formatted(value);
    };
  }

  /** The same, but a value that only an altered type can hold comes as its text. */
  static String carried(String row, Column column) {
    String value = column.in(row);
    if (column.kind() == ColumnKind.TIMESTAMP) {
      return "IFNULL(UNIX_TIMESTAMP(%1$s), IF(%1$s = 0, 0, %2$s))".formatted(value, text(value));
    }
    return PLAIN_NUMBER.matcher(column.type()).matches() ? value : wire(row, column);
  }

  /** The value that wire text stands for, to assign to the column. */
  static String fromWire(String text, Column column) {
    return switch (column.kind()) {
      // To these two types, text means something other than its number.
      case INTEGER ->
          column.is(Trait.BITS) || column.is(Trait.YEAR)
              ? "CAST(" + text + " AS DECIMAL(65))"
              : text;
      case FLOAT, DOUBLE -> "CAST(" + text + " AS DOUBLE)";
      case BINARY, VECTOR -> "UNHEX(" + text + ")";
      // Out of range, FROM_UNIXTIME would give a silent NULL. The zone is a fixed offset here.
      case TIMESTAMP -> orZero(EPOCH + " + INTERVAL " + seconds(text) + " SECOND");
      case DECIMAL, BOOLEAN, TEXT, DATE, TIME, DATETIME -> text;
    };
  }

  /** The same, typed so that comparing it with the column is exact and can use its index. */
  static String keyFromWire(String text, Column column) {
    return switch (column.kind()) {
      case INTEGER ->
          "CAST(" + text + (column.is(Trait.UNSIGNED) ? " AS UNSIGNED)" : " AS SIGNED)");
      case DECIMAL -> "CAST(" + text + " AS DECIMAL(65," + column.scale() + "))";
      case TEXT -> collated(text, column);
      // Here the zone may have summer time.
      case TIMESTAMP ->
          "IFNULL(FROM_UNIXTIME(NULLIF(%s, 0)), '0000-00-00 00:00:00')".formatted(seconds(text));
      default -> fromWire(text, column);
    };
  }

  /** The same, typed so that an expression takes it as it would the column. */
  static String operandFromWire(String text, Column column) {
    String value = keyFromWire(text, column);
    return switch (column.kind()) {
      case BOOLEAN -> "CAST(" + value + " AS SIGNED)";
      case DATE -> "CAST(" + value + " AS DATE)";
      case TIME -> "CAST(" + value + " AS TIME(6))";
      case DATETIME, TIMESTAMP -> "CAST(" + value + " AS DATETIME(6))";
      default -> "(" + value + ")";
    };
  }

  /** The same, spelled as the column would spell it. */
  static String spelledFromWire(String text, Column column) {
    String value = keyFromWire(text, column);
    return switch (column.kind()) {
      case DATE, TIME, DATETIME, TIMESTAMP -> asOwnType(value, column);
      case TEXT -> column.collation() == null ? asOwnType(value, column) : value;
      default -> value;
    };
  }

  /** No cast gives a TIMESTAMP. */
  static String asOwnType(String value, Column column) {
    return "CAST(" + value + " AS " + column.type().replace("timestamp", "datetime") + ")";
  }

  static String image(String row, List<Column> columns) {
    return "JSON_ARRAY(" + commas(columns, column -> carried(row, column)) + ")";
  }

  /** The value as {@link ColumnKind#fromBytes} reads it. */
  static String bytes(String row, Column column) {
    return switch (column.kind()) {
      case BINARY, VECTOR -> column.in(row);
      case TEXT -> orInvalid(row, column, "CONVERT(" + column.in(row) + " USING utf8mb4)");
      default -> image(row, List.of(column));
    };
  }

  /** The value as a part of a fingerprint. Times come as text, which no driver reinterprets. */
  static String digest(String row, Column column) {
    return switch (column.kind()) {
      case TEXT, BINARY, VECTOR -> "SHA2(" + bytes(row, column) + ", 256)";
      case DATE, TIME, DATETIME -> text(wire(row, column));
      default -> carried(row, column);
    };
  }

  /** The bytes in the row's text and binary columns. */
  static String size(String row, List<Column> columns) {
    List<String> lengths =
        columns.stream()
            .filter(column -> column.kind().isBulky())
            .map(column -> "IFNULL(OCTET_LENGTH(" + column.in(row) + "), 0)")
            .toList();
    return lengths.isEmpty() ? "0" : String.join(" + ", lengths);
  }

  /** Whether any column differs, even in letter case or trailing spaces only. */
  static String differs(String row, String other, List<Column> columns) {
    return columns.isEmpty() ? "FALSE" : "NOT (" + same(row, other, columns) + ")";
  }

  static String same(String row, String other, List<Column> columns) {
    return columns.isEmpty()
        ? "TRUE"
        : allOf(columns, column -> exact(row, column) + " <=> " + exact(other, column));
  }

  /** Whether there are any {@link #equalRows}. */
  static String present(Table table, String row, List<Column> searched, List<Column> compared) {
    return "EXISTS (SELECT 1 " + equalRows(table, row, searched, compared) + ")";
  }

  /** The table's rows that are found by some of a row's columns, and equal it exactly in others. */
  static String equalRows(Table table, String row, List<Column> searched, List<Column> compared) {
    return "FROM %s t WHERE %s AND NOT (%s)"
        .formatted(
            table.sql(),
            allOf(searched, column -> equal(column, row)),
            differs("t", row, compared));
  }

  /**
   * Not with {@code <=>}: on a TIMESTAMP, MariaDB then gets the exact comparison beside it wrong.
   */
  private static String equal(Column column, String row) {
    return (column.is(Trait.NULLABLE)
            ? "(t.%1$s = %2$s.%1$s OR (t.%1$s IS NULL AND %2$s.%1$s IS NULL))"
            : "t.%1$s = %2$s.%1$s")
        .formatted(column.sql(), row);
  }

  /** The row's key hash: equal for all spellings that the primary key takes as one. */
  static String keyHash(String row, Definition definition) {
    return signed(keyHashDigits(row, definition));
  }

  /** The same as text, which is enough to store it. */
  static String keyHashDigits(String row, Definition definition) {
    return hashDigits(
        definition,
        definition.table().key().stream()
            .map(column -> identity(row, column))
            .collect(joining(", ',', ")));
  }

  /** The hash of the row's ordering key; NULL if that is. */
  static String orderHash(String row, Definition definition, SqlExpression orderBy) {
    Table table = definition.table();
    String identity =
        orderBy
            .soleReference()
            .map(reference -> identity(row, reference.in(table)))
            .orElseGet(() -> "HEX(CAST(" + orderBy.render(table, row, row) + " AS BINARY))");
    return signed(hashDigits(definition, identity));
  }

  /** A priority that fits an INT column. */
  static String priority(String expression) {
    return "IFNULL(LEAST(1000000000, GREATEST(-1000000000, ROUND(" + expression + "))), 0)";
  }

  /**
   * Whether the column's character set has bytes that stand for no character. In swe7 the test for
   * them cannot be spelled.
   */
  static boolean mayLackUnicode(Column column) {
    return column.collation() != null && !charset(column).matches("utf.*|ucs2|latin1|swe7|binary");
  }

  /** Finds such bytes with no warning: REGEXP, unlike a cast, silently reads them as "?". */
  static String lacksUnicode(String value) {
    return "REPLACE(" + value + ", '?', '') REGEXP '[?]'";
  }

  /** The converted text or, where it would have "?" for such bytes, something that is not UTF-8. */
  static String orInvalid(String row, Column column, String converted) {
    return mayLackUnicode(column)
        ? "IF(%s, _utf8mb4 X'EDA080', %s)".formatted(lacksUnicode(column.in(row)), converted)
        : converted;
  }

  /** The character set of a column that has a collation. */
  static String charset(Column column) {
    return charset(requireNonNull(column.collation()));
  }

  private static String charset(String collation) {
    return collation.replaceFirst("_.*", "");
  }

  static String text(String value) {
    return "CAST(" + value + " AS CHAR CHARACTER SET utf8mb4)";
  }

  private static String seconds(String text) {
    return "CAST(" + text + " AS DECIMAL(24,6))";
  }

  /** Turns the first instant of 1970 into the zero timestamp, naming its argument only once. */
  private static String orZero(String time) {
    return "REPLACE(CAST(%s AS CHAR), CAST(%s AS CHAR), '0000-00-00 00:00:00')"
        .formatted(time, EPOCH);
  }

  private static String hashDigits(Definition definition, String parts) {
    return "CONV(LEFT(MD5(CONCAT('%s,', %s)), 15), 16, 10)"
        .formatted(definition.mailboxIds().trigger(), parts);
  }

  private static String signed(String digits) {
    return "CAST(" + digits + " AS SIGNED)";
  }

  private static String exact(String row, Column column) {
    return column.kind().isBulky()
        ? "CAST(" + column.in(row) + " AS BINARY)"
        : carried(row, column);
  }

  private static String identity(String row, Column column) {
    String value = column.in(row);
    if (column.collation() == null) {
      return wire(row, column);
    } else if (column.is(Trait.NO_PAD)) {
      return "HEX(WEIGHT_STRING(" + value + "))";
    }
    return "HEX(TRIM(TRAILING WEIGHT_STRING(%s) FROM WEIGHT_STRING(RTRIM(%s))))"
        .formatted(collated("' '", column), value);
  }

  private static String collated(String text, Column column) {
    String collation = column.collation();
    return collation == null ? text : collated(text, collation);
  }

  static String collated(String text, String collation) {
    return collation.equals("binary")
        ? "CAST(" + text(text) + " AS BINARY)"
        : "CONVERT(%s USING %s) COLLATE %s".formatted(text, charset(collation), collation);
  }
}
