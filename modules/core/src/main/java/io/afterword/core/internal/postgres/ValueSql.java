package io.afterword.core.internal.postgres;

import static io.afterword.core.internal.jdbc.SqlText.commas;
import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.Table;
import java.util.List;

/** The expressions that carry a column's values exactly. {@code row} is an alias, NEW or OLD. */
final class ValueSql {
  private ValueSql() {}

  /** The value's wire text, whatever the session's styles and zone. */
  static String wire(String row, Column column) {
    String value = column.in(row);
    return switch (column.kind()) {
      case INTEGER, DECIMAL, TIME -> value + "::text";
      case BOOLEAN -> value + "::int::text";
      case FLOAT, DOUBLE -> "afterword_text(" + value + "::float8)";
      case TEXT, VECTOR ->
          PostgresTypes.hasOneText(column) ? value + "::text" : anyType(row, column);
      case BINARY -> "upper(encode(" + value + ", 'hex'))";
      case DATE, DATETIME -> "(to_json(" + value + ") #>> '{}')";
      case TIMESTAMP -> "round(EXTRACT(EPOCH FROM " + value + "), 9)::text";
    };
  }

  /** The text of a value whose type may have been altered. */
  static String anyType(String row, Column column) {
    return "afterword_text(" + column.in(row) + ")";
  }

  /** The value that {@link PostgresTypes#input} text stands for. */
  static String fromInput(String text, Column column) {
    return "CAST(" + text + " AS " + PostgresTypes.unbounded(column.type()) + ")";
  }

  /** The same for a key, which may have been widened a moment ago. */
  static String keyFromInput(String text, Column column) {
    return column.kind() == ColumnKind.INTEGER
        ? "CAST(" + text + " AS bigint)"
        : fromInput(text, column);
  }

  /** The same, to be compared as the column would be. */
  static String collatedFromInput(String text, Column column) {
    String value = fromInput(text, column);
    return column.collation() == null
        ? value
        : "(" + value + " COLLATE " + column.collation() + ")";
  }

  static String image(String row, List<Column> columns) {
    return utf8(array(commas(columns, column -> plain(wire(row, column)))));
  }

  /** The value as {@link ColumnKind#fromBytes} reads it. */
  static String bytes(String row, Column column) {
    return column.kind() == ColumnKind.BINARY
        ? "byteasend(" + column.in(row) + ")"
        : bytesOfWire(wire(row, column), column);
  }

  static String bytesOfWire(String wire, Column column) {
    return utf8(column.kind().isBulky() ? wire : array(wire));
  }

  /** The value as a part of a fingerprint. */
  static String digest(String row, Column column) {
    return column.kind().isBulky()
        ? "encode(sha256(" + bytes(row, column) + "), 'hex')"
        : wire(row, column);
  }

  /** The bytes in the row's text and binary columns. */
  static String size(String row, List<Column> columns) {
    return columns.stream()
        .filter(column -> column.kind().isBulky())
        .map(column -> column.kind() == ColumnKind.BINARY ? column.in(row) : wire(row, column))
        .map(value -> " + COALESCE(octet_length(" + value + "), 0)")
        .collect(joining("", "0::int8", ""));
  }

  /** By their bytes, since json has no equality and 1.0 equals 1.00. */
  static String differs(String row, String other, List<Column> columns) {
    return columns.isEmpty()
        ? "FALSE"
        : "NOT record_image_eq(ROW(%s), ROW(%s))"
            .formatted(
                commas(columns, column -> column.in(row)),
                commas(columns, column -> column.in(other)));
  }

  /** The row's key hash: equal for all spellings that the primary key takes as one. */
  static String keyHash(String row, Definition definition) {
    List<Column> key = definition.table().key();
    String parts = commas(key, column -> plain(identity(row, column)));
    return hash(definition, key.size() == 1 ? parts : array(parts));
  }

  /** The hash of the row's ordering key; NULL if that is. */
  static String orderHash(String row, Definition definition, SqlExpression orderBy) {
    Table table = definition.table();
    String identity =
        orderBy
            .soleReference()
            .map(reference -> identity(row, reference.in(table)))
            .orElseGet(() -> "afterword_text(" + orderBy.render(table, row, row) + ")");
    return hash(definition, plain(identity));
  }

  /** LEAST and GREATEST skip a NULL. The cast to text is for a truth value. */
  static String priority(String value) {
    String number =
        "CASE (%1$s)::text WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE (%1$s)::text::numeric END"
            .formatted(value);
    return "LEAST(1000000000, GREATEST(-1000000000, COALESCE(" + number + ", 0)))::int8";
  }

  static String utf8(String text) {
    return "convert_to(" + text + ", 'UTF8')";
  }

  private static String identity(String row, Column column) {
    String value = column.in(row);
    if (column.collation() != null) {
      return "hashtextextended(" + value + "::text, 0)::text";
    } else if (column.type().matches("(.*\\.)?citext")) {
      return "lower(" + value + "::text)";
    }
    return column.kind() == ColumnKind.DECIMAL
        ? "trim_scale(" + value + ")::text"
        : wire(row, column);
  }

  /** Hash partitions depend on this function too, so it stays the same in all releases. */
  private static String hash(Definition definition, String text) {
    return "(hashtextextended(%s, %s) & %s)"
        .formatted(text, definition.mailboxIds().trigger(), (1L << 60) - 1);
  }

  private static String plain(String text) {
    return "(" + text + ") COLLATE \"C\"";
  }

  private static String array(String texts) {
    return "array_to_json(ARRAY[" + texts + "])::text";
  }
}
