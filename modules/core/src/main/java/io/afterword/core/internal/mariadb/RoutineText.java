package io.afterword.core.internal.mariadb;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Lays out a stored routine. Each variable costs time, so it is declared only where it is used. */
class RoutineText {
  /** The errors of a column that is gone, from a table and from a row variable. */
  static final String NO_COLUMN = "1054, 4082";

  private static final String IMAGE = "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin";

  /** Every other variable is a number. */
  private static final Map<String, String> TYPES =
      Map.of("aw_old", IMAGE, "aw_new", IMAGE, "aw_value", "LONGBLOB");

  private final StringBuilder sql = new StringBuilder();
  private final Deque<Set<String>> scopes = new ArrayDeque<>();
  private int indent;

  /** The outermost block, without its closing semicolon. */
  final String text() {
    return sql.substring(0, sql.lastIndexOf(";"));
  }

  /** A block that declares the variables which are first set within it. */
  public final void scope(Runnable body) {
    line("BEGIN");
    indent++;
    int start = sql.length();
    scopes.push(new LinkedHashSet<>());
    body.run();
    String rest = sql.substring(start);
    sql.setLength(start);
    scopes.pop().stream()
        .collect(
            groupingBy(
                variable -> TYPES.getOrDefault(variable, "BIGINT"), TreeMap::new, joining(", ")))
        .forEach((type, variables) -> line("DECLARE " + variables + " " + type + ";"));
    sql.append(rest);
    indent--;
    line("END;");
  }

  /** A block that begins with a declaration. */
  final void block(String declaration, Runnable body) {
    scope(
        () -> {
          line(declaration);
          body.run();
        });
  }

  public final void set(String variable, String value) {
    declare(variable);
    line("SET " + variable + " = " + value + ";");
  }

  /** Sets a variable to the fallback if its value raises an error or a warning. */
  public final void guarded(String variable, String value, String fallback) {
    declare(variable);
    line(
        "BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION, SQLWARNING SET %s = %s;", variable, fallback);
    line("  SET " + variable + " = " + value + "; END;");
  }

  /** Runs the fallback if the statement fails. An error in the fallback reaches the writer. */
  final void attempt(Runnable statement, Runnable fallback) {
    scope(
        () -> {
          line("DECLARE EXIT HANDLER FOR SQLEXCEPTION");
          indent++;
          scope(fallback);
          indent--;
          statement.run();
        });
  }

  public final void when(String condition, Runnable body) {
    line("IF " + condition + " THEN");
    indent++;
    body.run();
    indent--;
    line("END IF;");
  }

  final void line(String text) {
    sql.append("  ".repeat(indent)).append(text).append('\n');
  }

  @SuppressWarnings("AnnotateFormatMethod")
  final void line(String format, Object... arguments) {
    line(format.formatted(arguments));
  }

  final void declare(String variable) {
    if (scopes.stream().noneMatch(scope -> scope.contains(variable))) {
      scopes.element().add(variable);
    }
  }
}
