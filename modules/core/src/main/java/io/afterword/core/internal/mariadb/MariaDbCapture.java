package io.afterword.core.internal.mariadb;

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
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** Creates and drops hooks on a server that is in use. */
final class MariaDbCapture implements Capture {
  private static final int LOCK_TIMEOUT = 1205;
  private static final int STATEMENT_TIMEOUT = 1969;
  private static final long PAUSE_NANOS = 5_000_000;

  @Override
  public Map<String, List<String>> create(Definition definition) {
    Map<String, List<String>> hooks = new LinkedHashMap<>(TriggerCascades.of(definition).hooks());
    for (Operation operation : definition.hooks()) {
      add(
          hooks,
          definition.table(),
          Capture.hookName(definition.firstName(), operation.name()),
          "AFTER " + operation,
          HookBody.after(operation, definition));
    }
    if (definition.declaration().has(Declaration.Option.CLEAR_ON_CHANGE)) {
      add(
          hooks,
          definition.table(),
          Capture.hookName(definition.firstName(), CLEAR),
          "BEFORE UPDATE",
          HookBody.clear(definition));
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
    return TriggerCascades.of(definition).outgrown(session);
  }

  @Override
  public void takeMisses(Session session, String trigger, GapRecorder gap) throws SQLException {
    CascadeStash.takeMisses(session, trigger, gap);
  }

  @Override
  public void removeUnused(Session session) throws SQLException {
    CascadeStash.dropIfUnused(session);
  }

  /**
   * DDL that waits makes every new writer queue behind it, so this tries without waiting. A table
   * that short transactions never leave free gets a wait of 50 ms now and then.
   */
  @Override
  public void alter(Session session, String table, String statement, Duration patience)
      throws SQLException {
    long deadline = System.nanoTime() + patience.toNanos();
    for (int tries = 1; ; tries++) {
      boolean brieflyWait = tries % 60 == 0 && blockers(session).map(List::isEmpty).orElse(true);
      String limits =
          brieflyWait
              ? "lock_wait_timeout = 1, max_statement_time = 0.05"
              : "lock_wait_timeout = 0";
      try {
        session.execute("SET STATEMENT " + limits + " FOR " + statement);
        return;
      } catch (SQLException e) {
        if (e.getErrorCode() != LOCK_TIMEOUT && e.getErrorCode() != STATEMENT_TIMEOUT) {
          throw e;
        }
        if (System.nanoTime() - deadline > 0) {
          throw new SQLException(
              blocked(session, table, patience), e.getSQLState(), LOCK_TIMEOUT, e);
        }
        LockSupport.parkNanos(PAUSE_NANOS);
      }
    }
  }

  /** A trigger keeps the SQL mode and character set of the session that created it. */
  @Override
  public String script(List<String> statements) {
    String delimiter = "$$";
    while (String.join("", statements).contains(delimiter)) {
      delimiter += "$";
    }
    StringBuilder script = new StringBuilder("SET NAMES utf8mb4;\n");
    script.append(
        "SET @afterword_sql_mode = @@sql_mode, sql_mode = "
            + MariaDbTransaction.SQL_MODE
            + ";\n\n");
    for (String statement : statements) {
      script.append(
          statement.contains(";")
              ? "DELIMITER %1$s\n%2$s\n%1$s\nDELIMITER ;\n\n".formatted(delimiter, statement)
              : statement + ";\n\n");
    }
    return script.append("SET sql_mode = @afterword_sql_mode;\n").toString();
  }

  /** OR REPLACE leaves no moment without the hook. */
  static void add(
      Map<String, List<String>> hooks, Table table, String name, String timing, String body) {
    hooks.put(
        name,
        List.of(
            "CREATE OR REPLACE TRIGGER %s %s ON %s FOR EACH ROW\n%s"
                .formatted(MariaDbDialect.quote(name), timing, table.sql(), body)));
  }

  private static String blocked(Session session, String table, Duration patience) {
    String who =
        blockers(session)
            .map(
                open ->
                    open.isEmpty()
                        ? "no long transaction is open, so look for LOCK TABLES"
                        : "open transactions: " + String.join(", ", open))
            .orElse("grant PROCESS to see the open transactions");
    return "table %s stayed in use for %s s (%s); end the blocker and try again"
        .formatted(table, patience.toSeconds(), who);
  }

  /** Transactions that are not brand new; empty if the account may not look. */
  private static Optional<List<String>> blockers(Session session) {
    try {
      return Optional.of(
          session.query(
              """
              SET STATEMENT time_zone = 'SYSTEM' FOR
              SELECT CONCAT('connection ', trx_mysql_thread_id, ' since ', trx_started)
              FROM information_schema.INNODB_TRX
              WHERE trx_mysql_thread_id <> CONNECTION_ID()
                AND (trx_query IS NULL AND trx_started < NOW() OR trx_started < NOW() - INTERVAL 1 SECOND)
              ORDER BY trx_started LIMIT 5
              """,
              row -> row.getString(1)));
    } catch (SQLException denied) {
      return Optional.empty();
    }
  }
}
