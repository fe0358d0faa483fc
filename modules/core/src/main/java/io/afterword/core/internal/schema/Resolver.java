package io.afterword.core.internal.schema;

import io.afterword.Operation;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.internal.schema.Declaration.Option;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Fits a declaration to a table, collecting every problem instead of stopping at the first. */
public record Resolver(Declaration declaration, Table table, Consumer<String> problems) {

  /** The result is only good for further checks if a problem was reported. */
  public static Definition resolve(
      Declaration declaration, Table table, Consumer<String> problems) {
    return new Resolver(declaration, table, problems).resolve();
  }

  private Definition resolve() {
    checkTable();
    List<Column> writes = columns("writes", declaration.writes(), List.of());
    writes.forEach(this::checkWritable);
    List<Column> columns = columns("columns", declaration.columns(), table.columns());
    List<Column> watchable = watchable(columns.isEmpty() ? table.columns() : columns, writes);
    List<Column> watch = columns("watch", declaration.watch(), watchable);
    boolean onUpdate = declaration.on().contains(Operation.UPDATE);
    if (onUpdate && declaration.watch().isEmpty()) {
      problems.accept(
          "it fires on UPDATE but watches nothing; list the columns in watch, or \"*\" for all");
    }
    if (declaration.has(Option.CLEAR_ON_CHANGE)
        && (!onUpdate || writes.isEmpty() || !Collections.disjoint(watch, writes))) {
      problems.accept("clearOnChange needs an UPDATE trigger with writes that it does not watch");
    }
    Set<Column> captured = new LinkedHashSet<>(table.key());
    table.columns().stream()
        .filter(column -> columns.contains(column) || watch.contains(column))
        .forEach(captured::add);
    return new Definition(
        declaration,
        table,
        List.copyOf(captured),
        onUpdate ? watch : List.of(),
        writes,
        expression("when", declaration.when()),
        expression("orderBy", declaration.orderBy()),
        expression("priority", declaration.priority()));
  }

  /** What "*" watches. A generated column is no news if all that it can come from is captured. */
  private List<Column> watchable(List<Column> captured, List<Column> writes) {
    boolean wholeTable =
        table.columns().stream()
            .allMatch(column -> column.is(Trait.GENERATED) || captured.contains(column));
    return captured.stream()
        .filter(column -> !writes.contains(column))
        .filter(column -> !column.is(Trait.AUTO_UPDATED) && !column.is(Trait.VOLATILE))
        .filter(column -> !(wholeTable && column.is(Trait.GENERATED)))
        .toList();
  }

  private void checkTable() {
    if (table.engine() == null) {
      problems.accept(table.name() + " is a view; put the trigger on the table behind it");
    } else if (table.key().isEmpty()) {
      problems.accept(
          "table %s has no primary key; add one with ALTER TABLE %s ADD PRIMARY KEY (...)"
              .formatted(table.name(), table.sql()));
    }
  }

  private void checkWritable(Column column) {
    if (table.key().contains(column) || column.is(Trait.GENERATED)) {
      problems.accept(
          "column %s is generated or part of the primary key; remove it from writes"
              .formatted(column.name()));
    } else if (declaration.has(Option.CLEAR_ON_CHANGE) && !column.is(Trait.NULLABLE)) {
      problems.accept(
          "clearOnChange sets column %s to NULL, but it is NOT NULL; make it nullable"
              .formatted(column.name()));
    }
  }

  private List<Column> columns(String setting, List<String> names, List<Column> all) {
    Set<Column> found = new LinkedHashSet<>();
    for (String name : names) {
      if (name.equals(Declaration.ALL) && !setting.equals("writes")) {
        found.addAll(all);
      } else {
        table.column(name).ifPresentOrElse(found::add, () -> missing(setting, name));
      }
    }
    return List.copyOf(found);
  }

  private @Nullable SqlExpression expression(String setting, String sql) {
    if (sql.isBlank()) {
      return null;
    }
    try {
      SqlExpression expression = SqlExpression.parse(sql);
      List<String> unknown =
          expression.references().stream()
              .map(SqlExpression.Reference::column)
              .filter(name -> table.column(name).isEmpty())
              .distinct()
              .toList();
      unknown.forEach(name -> missing(setting, name));
      return unknown.isEmpty() ? expression : null;
    } catch (IllegalArgumentException e) {
      problems.accept(setting + " is not one SQL expression: " + e.getMessage());
      return null;
    }
  }

  private void missing(String setting, String name) {
    problems.accept(
        "%s names column %s, which table %s lacks; add it, or use one of %s"
            .formatted(setting, name, table.name(), table.columnNames()));
  }
}
