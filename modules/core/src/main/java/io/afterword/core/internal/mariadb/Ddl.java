package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.mariadb.MariaDbDialect.quote;

import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Hashes;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** Creates, alters and drops objects on a server that is in use. */
final class Ddl {
  private static final int STATEMENT_TIMEOUT = 1969;
  private static final long PAUSE_NANOS = 5_000_000;

  private Ddl() {}

  /** OR REPLACE leaves no moment without the hook. */
  static String trigger(String name, String timing, String table, String body) {
    return "CREATE OR REPLACE TRIGGER %s %s ON %s FOR EACH ROW\n%s"
        .formatted(quote(name), timing, quote(table), body);
  }

  /** Creates or replaces a procedure, unless it is there already. Its grants stay. */
  static void writeProcedure(Session session, String name, String parameters, String body)
      throws SQLException {
    String checksum = Hashes.sha256(parameters + body);
    String same =
        """
        SELECT 1 FROM information_schema.ROUTINES
        WHERE ROUTINE_SCHEMA = DATABASE() AND ROUTINE_NAME = ? AND ROUTINE_COMMENT = ?
        """;
    if (session.number(same, name, checksum) == 0) {
      run(
          session,
          name,
          "CREATE OR REPLACE PROCEDURE %s(%s) MODIFIES SQL DATA COMMENT '%s'\n%s"
              .formatted(quote(name), parameters, checksum, body));
    }
  }

  static void run(Session session, String table, String statement) throws SQLException {
    run(session, table, statement, Capture.PATIENCE);
  }

  /**
   * DDL that waits makes every new writer queue behind it, so this tries without waiting. A table
   * that short transactions never leave free gets a wait of 50 ms now and then.
   */
  static void run(Session session, String table, String statement, Duration patience)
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
        if (e.getErrorCode() != Errors.LOCK_TIMEOUT && e.getErrorCode() != STATEMENT_TIMEOUT) {
          throw e;
        }
        if (System.nanoTime() - deadline > 0) {
          throw new SQLException(
              blocked(session, table, patience), e.getSQLState(), Errors.LOCK_TIMEOUT, e);
        }
        LockSupport.parkNanos(PAUSE_NANOS);
      }
    }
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
