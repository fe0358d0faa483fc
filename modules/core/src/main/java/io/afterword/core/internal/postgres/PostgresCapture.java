package io.afterword.core.internal.postgres;

import static java.util.stream.Collectors.joining;

import io.afterword.Operation;
import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Table;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** A trigger's hooks. Each is a function, and a database trigger that calls it. */
final class PostgresCapture implements Capture {
  private static final String LOCK_TIMEOUT = "55P03";
  private static final Duration PAUSE = Duration.ofMillis(250);

  /** A table's triggers fire in the order of their names, and one may write the row again. */
  private static final String FIRES_FIRST = "0_";

  @Override
  public Map<String, List<String>> create(Definition definition) {
    Map<String, List<String>> hooks = new LinkedHashMap<>();
    for (Operation operation : definition.hooks()) {
      String name = Capture.hookName(definition.firstName(), operation.name());
      hooks.put(
          name,
          List.of(
              hook(
                  name,
                  FIRES_FIRST + name,
                  "AFTER " + operation,
                  definition.table(),
                  HookFunction.after(operation, definition))));
    }
    if (definition.declaration().has(Declaration.Option.CLEAR_ON_CHANGE)) {
      String name = Capture.hookName(definition.firstName(), CLEAR);
      hooks.put(
          name,
          List.of(
              hook(
                  name,
                  name,
                  "BEFORE UPDATE",
                  definition.table(),
                  HookFunction.clear(definition))));
    }
    return hooks;
  }

  @Override
  public String drop(String hook) {
    return "DROP FUNCTION IF EXISTS " + PostgresDialect.quote(hook) + "() CASCADE";
  }

  @Override
  public void removeHelpers(Session session) throws SQLException {
    session.execute(
        "DROP MATERIALIZED VIEW IF EXISTS afterword_origin; DROP FUNCTION IF EXISTS afterword_next_id, afterword_position, afterword_text CASCADE");
  }

  /** DDL that waits makes every new writer queue behind it, so it waits only for moments. */
  @Override
  public void alter(Session session, String table, String statement, Duration patience)
      throws SQLException {
    long deadline = System.nanoTime() + patience.toNanos();
    while (true) {
      try {
        session.execute(
            Session.PREAMBLE + "set_config('lock_timeout', '50ms', TRUE); " + statement);
        return;
      } catch (SQLException e) {
        if (!LOCK_TIMEOUT.equals(e.getSQLState())) {
          throw e;
        } else if (System.nanoTime() - deadline > 0) {
          throw new SQLException(blocked(session, table, patience), LOCK_TIMEOUT, e);
        }
        LockSupport.parkNanos(PAUSE.toNanos());
      }
    }
  }

  @Override
  public String script(List<String> statements) {
    return statements.stream()
        .map(statement -> statement + ";\n")
        .collect(joining("\n", "SET client_encoding = 'UTF8';\n\n", ""));
  }

  /**
   * Statements for a DO block that make a routine run with its owner's rights, and lend them to
   * nobody. It gets the installer's search path, with temporary tables last.
   */
  static String secured(String routine) {
    return """
        EXECUTE format('ALTER ROUTINE %%s SECURITY DEFINER SET search_path = %%s, pg_temp', %s,
          (SELECT string_agg(quote_ident(s), ', ') FROM unnest(current_schemas(FALSE)) s WHERE s !~ '^pg_temp'));
        REVOKE ALL ON ROUTINE %s FROM PUBLIC;
        """
        .formatted(PostgresDialect.text(routine), routine);
  }

  /** One statement, so that all of it takes effect at once. */
  static String block(String statements) {
    return "DO " + dollarQuoted("BEGIN\n" + statements + "END");
  }

  static String dollarQuoted(String text) {
    String tag = "$afterword$";
    while (text.contains(tag)) {
      tag = "$_" + tag.substring(1);
    }
    return tag + "\n" + text + "\n" + tag;
  }

  /** The table's owner may call the function, or could add no partition. */
  private static String hook(String name, String trigger, String timing, Table table, String body) {
    String function = PostgresDialect.quote(name) + "()";
    return block(
        """
        CREATE OR REPLACE FUNCTION %1$s RETURNS trigger LANGUAGE plpgsql AS %2$s;
        %3$sEXECUTE format('GRANT EXECUTE ON FUNCTION %%s TO %%s', %4$s,
          (SELECT relowner::regrole FROM pg_class WHERE oid = %5$s::regclass));
        CREATE OR REPLACE TRIGGER %6$s %7$s ON %8$s FOR EACH ROW EXECUTE FUNCTION %1$s;
        """
            .formatted(
                function,
                dollarQuoted(body),
                secured(function),
                PostgresDialect.text(function),
                PostgresDialect.text(table.sql()),
                PostgresDialect.quote(trigger),
                timing,
                table.sql()));
  }

  private static String blocked(Session session, String table, Duration patience)
      throws SQLException {
    List<Long> holders =
        session.numbers(
            "SELECT DISTINCT pid FROM pg_locks WHERE granted AND pid <> pg_backend_pid() AND relation = ? LIMIT 5",
            PostgresTables.find(session, table).orElse(0L));
    return "table %s stayed in use for %s s (by the server's processes %s; see pg_stat_activity); end the blocker and try again"
        .formatted(table, patience.toSeconds(), holders);
  }
}
