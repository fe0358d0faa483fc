package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A transaction with session settings of its own, all of which are put back afterwards. */
final class MariaDbTransaction implements Dialect.Transaction {
  static final String READ_COMMITTED = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED";
  static final String SQL_MODE = "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'";

  /** The session's present offset: NOW() keeps its value, and no local time is ambiguous. */
  static final String FIXED_ZONE =
      "REPLACE(CONCAT('+', TIME_FORMAT(SEC_TO_TIME(60 * LEAST(780, GREATEST(-779,"
          + " TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())))), '%H:%i')), '+-', '-')";

  /** Wait for no row while holding others, and lose the locks soon if this process freezes. */
  private static final List<String> LOCKING =
      List.of(
          "innodb_lock_wait_timeout=0",
          "lock_wait_timeout=0",
          "idle_transaction_timeout=10",
          "net_write_timeout=10");

  /** A handler's own SQL runs without these, under the modes that its author expects. */
  private static final List<String> MEANING =
      List.of(
          "sql_mode=" + SQL_MODE,
          "time_zone=" + FIXED_ZONE,
          "sql_safe_updates=0",
          "in_predicate_conversion_threshold=0");

  private static final Settings ADMINISTRATIVE =
      Settings.of(
          Stream.concat(
              Stream.of("innodb_lock_wait_timeout=10", "lock_wait_timeout=10", "wait_timeout=30"),
              MEANING.stream()));

  /** MariaDB 11.1 has renamed the variable. */
  private static final Modes EARLIER = Modes.of("tx_isolation");

  private static final Modes LATER = Modes.of("transaction_isolation");

  private final Session session;
  private final Settings settings;
  private final boolean isOwn;
  private final @Nullable String xid;
  private boolean committed;

  /**
   * Each statement costs a lone change time. So in our own transactions the one that makes the
   * settings also begins, and the one that restores them commits. Inside an XA transaction, MariaDB
   * refuses COMMIT and every statement that implies one.
   */
  MariaDbTransaction(Session session, Dialect.Mode mode) throws SQLException {
    this.session = session;
    isOwn = mode == Dialect.Mode.OWN;
    xid = mode == Dialect.Mode.SEALED ? "'afterword-" + UUID.randomUUID() + "'" : null;
    DatabaseMetaData server = session.connection().getMetaData();
    Modes modes =
        server.getDatabaseMajorVersion() * 100 + server.getDatabaseMinorVersion() < 1101
            ? EARLIER
            : LATER;
    settings =
        switch (mode) {
          case OWN -> modes.own();
          case SEALED -> modes.sealed();
          case ADMINISTRATIVE -> ADMINISTRATIVE;
        };
    try {
      if (xid == null) {
        session.execute("SET " + settings.apply() + (isOwn ? ", autocommit=0" : ""));
      } else {
        session.execute("SET " + settings.apply(), "XA START " + xid);
      }
    } catch (SQLException e) {
      throw discard(e);
    }
  }

  @Override
  public void commit() throws SQLException {
    if (xid != null) {
      session.execute("XA END " + xid, "XA COMMIT " + xid + " ONE PHASE");
    } else if (isOwn) {
      restore();
    }
    committed = true;
  }

  @Override
  public void close() throws SQLException {
    try {
      if (!committed) {
        rollBack();
      }
      if (!committed || !isOwn) {
        restore();
      }
    } catch (SQLException e) {
      throw discard(e);
    }
  }

  /** The return to auto-commit commits what is open. If that fails, nothing else is set. */
  private void restore() throws SQLException {
    session.execute((isOwn ? "SET AUTOCOMMIT=1, " : "SET ") + settings.restore());
  }

  private void rollBack() throws SQLException {
    if (xid == null) {
      session.execute("ROLLBACK");
      return;
    }
    try {
      session.execute("XA END " + xid);
    } catch (SQLException alreadyEnded) {
      // A deadlock has ended it; the rollback below still clears the session.
    }
    session.execute("XA ROLLBACK " + xid);
  }

  /** A session in an unknown state must not go back to the application. */
  private SQLException discard(SQLException cause) {
    try {
      session.connection().abort(Runnable::run);
    } catch (SQLException e) {
      cause.addSuppressed(e);
    }
    return cause;
  }

  private record Modes(Settings own, Settings sealed) {
    static Modes of(String isolation) {
      List<String> committed = List.of(isolation + "='READ-COMMITTED'");
      return new Modes(
          Settings.of(Stream.of(committed, LOCKING, MEANING).flatMap(List::stream)),
          Settings.of(Stream.of(committed, LOCKING).flatMap(List::stream)));
    }
  }

  /** Two lists of assignments. */
  private record Settings(String apply, String restore) {
    static Settings of(Stream<String> assignments) {
      StringJoiner apply = new StringJoiner(", ");
      StringJoiner restore = new StringJoiner(", ", "", ", " + Authorship.CLEAR);
      for (String assignment : assignments.toList()) {
        String name = assignment.substring(0, assignment.indexOf('='));
        apply.add("@afterword_%1$s=@@%1$s, %2$s".formatted(name, assignment));
        restore.add("%1$s=@afterword_%1$s, @afterword_%1$s=NULL".formatted(name));
      }
      return new Settings(apply.toString(), restore.toString());
    }
  }
}
