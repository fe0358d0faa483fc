package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.jdbc.SqlText.allOf;
import static io.afterword.core.internal.jdbc.SqlText.commas;
import static io.afterword.core.internal.jdbc.SqlText.numbered;
import static io.afterword.core.internal.mariadb.MariaDbDialect.quote;

import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/**
 * What the two hooks of a cascade share. Values move between the table, the stash and row variables
 * through the variables {@code aw_v0} and on, as bytes that no ALTER TABLE can make unfit.
 *
 * <p>Cursors are explicit, since MariaDB 11.8 cannot parse a FOR loop again after a table has
 * changed. None is declared in a handler, where MariaDB would open another in its place.
 */
abstract class CascadeText extends RoutineText {
  /**
   * In this mode every stored value can be copied, and the writer's max_join_size does not apply.
   * MariaDB restores both settings when the hook ends.
   */
  static final String LENIENT = "SET sql_mode = 'ALLOW_INVALID_DATES', sql_big_selects = 1;";

  private static final String IN_UTC = "SET STATEMENT time_zone = '+00:00' FOR ";

  private final String owner;
  final Table table;
  final Cascade cascade;

  /** The session variable with the last entry of the stash. */
  final String head;

  /** The columns that the cascade itself sets. */
  final List<Column> changed;

  /** The columns in each part of an entry: the key, and then all others that the hooks name. */
  final List<List<Column>> parts = new ArrayList<>();

  CascadeText(Cascades.Owner owner, Cascade cascade, String head) {
    this.owner = owner.name();
    this.table = owner.table();
    this.cascade = cascade;
    this.head = head;
    List<String> set =
        cascade.capturedSteps().stream().flatMap(step -> step.effect().changed().stream()).toList();
    this.changed =
        table.columns().stream().filter(each -> set.contains(Cascades.name(each))).toList();
    String bodies = String.join("", owner.bodies().values());
    List<Column> others =
        table.columns().stream()
            .filter(column -> changed.contains(column) || bodies.contains("." + column.sql()))
            .filter(column -> !table.key().contains(column))
            .toList();
    parts.add(table.key());
    for (int from = 0; from < others.size(); from += CascadeStash.WIDTH) {
      parts.add(others.subList(from, Math.min(others.size(), from + CascadeStash.WIDTH)));
    }
  }

  static String variables(List<Column> part) {
    return numbered(part.size(), i -> "aw_v" + i);
  }

  static String stashColumns(List<Column> part) {
    return numbered(part.size(), i -> "v" + i);
  }

  /** Every SELECT has a LIMIT, or the writer's sql_select_limit would apply. */
  static String inStash(int part) {
    return "FROM afterword_cascade WHERE entry = aw_entry AND part = " + part + " LIMIT 1";
  }

  static List<String> names(List<Column> columns) {
    return columns.stream().map(Cascades::name).toList();
  }

  static String select(String from, List<String> columns) {
    return "SELECT %s FROM %s c"
        .formatted(commas(columns, name -> "c." + quote(name)), quote(from));
  }

  /** Notes that the cascade could not be followed. This must be the first thing in its block. */
  final void noteMiss() {
    line("DECLARE EXIT HANDLER FOR 1146 BEGIN END;");
    line(CascadeStash.miss(owner));
  }

  final void declareValues() {
    int count = parts.stream().mapToInt(List::size).max().orElseThrow();
    line("DECLARE " + numbered(count, i -> "aw_v" + i) + " LONGBLOB;");
    line("DECLARE aw_time TIMESTAMP(6);");
    line("DECLARE aw_entry, aw_previous BINARY(16);");
    line("DECLARE aw_moves BIGINT;");
  }

  /**
   * A block with row variables whose fields have the columns' present types. TYPE OF a table is
   * looked up before any handler applies, so it would fail writers once that table is gone.
   */
  final void withRows(String rows, String of, List<String> columns, Runnable body) {
    withRows(rows, select(of, columns), body);
  }

  final void withRows(String rows, String select, Runnable body) {
    block(
        "DECLARE aw_shape CURSOR FOR %s WHERE FALSE;".formatted(select),
        () -> block("DECLARE " + rows + " ROW TYPE OF aw_shape;", body));
  }

  /** A block with a row variable that holds columns of the parent's OLD or NEW. */
  final void withParent(String row, String side, List<String> columns, Runnable body) {
    withRows(
        row,
        cascade.parent(),
        columns,
        () -> {
          for (String column : columns) {
            line("SET %1$s.%3$s = %2$s.%3$s;", row, side, quote(column));
          }
          body.run();
        });
  }

  /** Runs the body for each entry from {@code aw_entry} back, with its key in the row variable. */
  final void eachEntry(String row, Runnable body) {
    line("WHILE aw_entry IS NOT NULL DO");
    scope(
        () -> {
          line("SET aw_previous = NULL;");
          line(
              "SELECT previous, moved, %s INTO aw_previous, aw_moves, %s %s FOR UPDATE;",
              stashColumns(table.key()), variables(table.key()), inStash(0));
          assign(row, table.key());
          body.run();
          line("SET aw_entry = aw_previous;");
        });
    line("END WHILE;");
  }

  /** Sets the variables to the bytes of these values, of which each stands for its column. */
  final void encode(List<Column> part, IntFunction<String> value, String source) {
    String values = numbered(part.size(), i -> bytes(value.apply(i), part.get(i)));
    line("%sSELECT %s INTO %s%s;", IN_UTC, values, variables(part), source);
  }

  /** Reads the table's row with the variable's key. If a column is gone, the others are read. */
  final void read(List<Column> part, String row) {
    attempt(
        () -> encode(part, i -> "c." + part.get(i).sql(), " " + inTable(row)),
        () -> {
          line("DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END;");
          for (int i = 0; i < part.size(); i++) {
            String value = bytes("c." + part.get(i).sql(), part.get(i));
            line("SET aw_v" + i + " = NULL;");
            line("%sSELECT %s INTO aw_v%s %s;", IN_UTC, value, i, inTable(row));
          }
        });
  }

  /** Copies the variables into a row variable. */
  final void assign(String row, List<Column> part) {
    scope(
        () -> {
          line("DECLARE CONTINUE HANDLER FOR SQLEXCEPTION, SQLWARNING BEGIN END;");
          for (int i = 0; i < part.size(); i++) {
            boolean time = part.get(i).kind() == ColumnKind.TIMESTAMP;
            if (time) {
              line(IN_UTC + "SELECT aw_v" + i + " INTO aw_time LIMIT 1;");
            }
            line("SET %s.%s = %s;", row, part.get(i).sql(), time ? "aw_time" : "aw_v" + i);
          }
        });
  }

  /** A locking read sees the row as it is, whatever the writer's snapshot shows. */
  final String inTable(String row) {
    return "FROM %s c WHERE %s LIMIT 1 LOCK IN SHARE MODE"
        .formatted(table.sql(), sameKey("c", row));
  }

  final String sameKey(String row, String other) {
    return allOf(table.key(), column -> column.in(row) + " = " + column.in(other));
  }

  private static String bytes(String value, Column column) {
    return switch (column.kind()) {
      case BINARY -> value;
      case FLOAT -> "CAST(CAST(" + value + " AS DOUBLE) AS BINARY)";
      default -> "CAST(" + value + " AS BINARY)";
    };
  }
}
