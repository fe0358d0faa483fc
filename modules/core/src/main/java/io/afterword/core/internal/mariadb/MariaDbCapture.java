package io.afterword.core.internal.mariadb;

import io.afterword.Operation;
import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A trigger's hooks, on its own table and on the parents whose cascades reach it. */
final class MariaDbCapture implements Capture {

  @Override
  public Map<String, List<String>> create(Definition definition) {
    Map<String, List<String>> hooks = new LinkedHashMap<>(cascades(definition).hooks());
    String table = definition.table().name();
    for (Operation operation : definition.hooks()) {
      String name = Capture.hookName(definition.firstName(), operation.name());
      String body = HookBody.after(operation, definition);
      hooks.put(name, List.of(Ddl.trigger(name, "AFTER " + operation, table, body)));
    }
    if (definition.declaration().has(Declaration.Option.CLEAR_ON_CHANGE)) {
      String name = Capture.hookName(definition.firstName(), CLEAR);
      hooks.put(
          name, List.of(Ddl.trigger(name, "BEFORE UPDATE", table, HookBody.clear(definition))));
    }
    return hooks;
  }

  @Override
  public String drop(String hook) {
    return "DROP TRIGGER IF EXISTS " + MariaDbDialect.quote(hook);
  }

  @Override
  public void tidy(Session session) throws SQLException {
    CascadeStash.sweep(session);
  }

  @Override
  public Optional<String> outgrown(Session session, Definition definition) throws SQLException {
    return cascades(definition).outgrown(session);
  }

  @Override
  public void takeMisses(Session session, String trigger, GapRecorder gap) throws SQLException {
    CascadeStash.takeMisses(session, trigger, gap);
  }

  @Override
  public void removeUnused(Session session) throws SQLException {
    CascadeStash.dropIfUnused(session);
  }

  @Override
  public void alter(Session session, String table, String statement, Duration patience)
      throws SQLException {
    Ddl.run(session, table, statement, patience);
  }

  /** A trigger keeps the SQL mode and character set of the session that created it. */
  @Override
  public String script(List<String> statements) {
    String delimiter = "$$";
    while (String.join("", statements).contains(delimiter)) {
      delimiter += "$";
    }
    StringBuilder script =
        new StringBuilder("SET NAMES utf8mb4;\nSET @afterword_sql_mode = @@sql_mode, sql_mode = ");
    script.append(MariaDbTransaction.SQL_MODE).append(";\n\n");
    for (String statement : statements) {
      script.append(
          statement.contains(";")
              ? "DELIMITER %1$s\n%2$s\n%1$s\nDELIMITER ;\n\n".formatted(delimiter, statement)
              : statement + ";\n\n");
    }
    return script.append("SET sql_mode = @afterword_sql_mode;\n").toString();
  }

  static Cascades cascades(Definition definition) {
    Map<Operation, String> bodies =
        Cascades.bodies(definition.hooks(), each -> HookBody.after(each, definition));
    Map<Column, String> uncapturable = new HashMap<>();
    if (definition.declaration().has(Declaration.Option.CLEAR_ON_CHANGE)) {
      for (Column column : definition.watch()) {
        uncapturable.put(
            column, "clearOnChange cannot clear results when a cascade sets " + column.name());
      }
    }
    return new Cascades(
        new Cascades.Owner(
            definition.firstName(),
            definition.table(),
            bodies,
            noticed(definition),
            uncapturable,
            definition.declaration().acceptedGaps()));
  }

  /** The columns whose change can fire the trigger, or decide about a result. */
  private static List<Column> noticed(Definition definition) {
    List<Column> columns = new ArrayList<>(definition.table().key());
    columns.addAll(definition.watch());
    columns.addAll(definition.writes());
    columns.addAll(definition.orderedBy());
    SqlExpression condition = definition.when();
    if (condition != null && definition.fires(Operation.UPDATE)) {
      columns.addAll(condition.columns(definition.table()));
    }
    return columns;
  }
}
