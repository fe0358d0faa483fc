package io.afterword.core.internal.h2;

import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Attaches {@link H2Hook} to a table. */
record H2Capture(H2Dialect dialect) implements Capture {
  @Override
  public Map<String, List<String>> create(Definition definition) {
    Map<String, String> timings = new LinkedHashMap<>();
    definition.hooks().forEach(operation -> timings.put(operation.name(), "AFTER " + operation));
    if (definition.declaration().has(Declaration.Option.CLEAR_ON_CHANGE)) {
      timings.put(CLEAR, "BEFORE UPDATE");
    }
    // A hook reads this at its first write.
    String declare =
        "UPDATE afterword_capture SET declaration = %s WHERE trigger_id = %s"
            .formatted(
                dialect.literal(definition.declaration().toJson()),
                definition.mailboxIds().trigger());
    Map<String, List<String>> hooks = new LinkedHashMap<>();
    timings.forEach(
        (kind, timing) -> {
          String name = Capture.hookName(definition.firstName(), kind);
          String create =
              "CREATE TRIGGER %s %s ON %s FOR EACH ROW CALL '%s'"
                  .formatted(
                      H2Dialect.quote(name),
                      timing,
                      definition.table().sql(),
                      H2Hook.class.getName());
          hooks.put(name, List.of(drop(name), declare, create));
        });
    return hooks;
  }

  @Override
  public String drop(String hook) {
    return "DROP TRIGGER IF EXISTS " + H2Dialect.quote(hook);
  }

  @Override
  public void alter(Session session, String table, String statement, Duration patience)
      throws SQLException {
    session.execute(statement);
  }

  @Override
  public String script(List<String> statements) {
    return statements.stream().map(statement -> statement + ";\n").collect(joining("\n"));
  }
}
