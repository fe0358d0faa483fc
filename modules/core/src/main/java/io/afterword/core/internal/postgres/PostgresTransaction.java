package io.afterword.core.internal.postgres;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;

/** A transaction whose settings end with it. */
final class PostgresTransaction implements Dialect.Transaction {
  /** How long statements wait for a lock where they may. */
  private static final String PATIENT = "'10s'";

  /** Zero would mean no limit, and the server's own locks, as on a growing file, count too. */
  private static final String IMPATIENT = "'20ms'";

  /** Wait for no row while holding others, and lose the locks soon if this process freezes. */
  private static final String LOCKING =
      "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = "
          + IMPATIENT
          + "; SET LOCAL idle_in_transaction_session_timeout = '10s'; ";

  /** A plan that was made while a table of ours was empty is kept after it has filled. */
  private static final String OWN = LOCKING + "SET LOCAL enable_seqscan = off; SET LOCAL jit = off";

  /** A commit runs a held cursor's query, and this one fails. */
  private static final String SEALED =
      LOCKING
          + "DECLARE afterword_seal CURSOR WITH HOLD FOR SELECT current_setting('COMMIT, which Outcome.transaction must not run')";

  private static final String SET_SESSION =
      "SELECT set_config('lock_timeout', ?, FALSE), set_config('idle_session_timeout', ?, FALSE)";

  private final Session session;
  private final boolean isSealed;

  private PostgresTransaction(Session session, boolean isSealed) {
    this.session = session;
    this.isSealed = isSealed;
  }

  static Dialect.Transaction begin(Session session, Dialect.Mode mode) throws SQLException {
    if (mode == Dialect.Mode.ADMINISTRATIVE) {
      return administer(session);
    }
    PostgresTransaction transaction = new PostgresTransaction(session, mode == Dialect.Mode.SEALED);
    session.connection().setAutoCommit(false);
    try {
      session.execute(transaction.isSealed ? SEALED : OWN);
      return transaction;
    } catch (SQLException e) {
      try (transaction) {
        throw e;
      }
    }
  }

  /** The statement, with leave to wait for locks. */
  static String waiting(String statement) {
    return "%1$s%2$s; %3$s; SELECT %4$s"
        .formatted(Session.PREAMBLE, lockTimeout(PATIENT), statement, lockTimeout(IMPATIENT));
  }

  /** If a handler has ended the transaction, the cursor is gone, and nothing is committed. */
  @Override
  public void commit() throws SQLException {
    if (isSealed) {
      session.execute("CLOSE afterword_seal");
    }
    session.connection().commit();
  }

  @Override
  public void close() throws SQLException {
    session.connection().rollback();
    session.connection().setAutoCommit(true);
  }

  private static String lockTimeout(String time) {
    return "set_config('lock_timeout', " + time + ", TRUE)";
  }

  /** A frozen process loses its session, and with it the lock on our schema. */
  private static Dialect.Transaction administer(Session session) throws SQLException {
    Object[] before =
        session.one(
            "SELECT current_setting('lock_timeout'), current_setting('idle_session_timeout')",
            row -> new Object[] {row.getString(1), row.getString(2)});
    session.query(SET_SESSION, row -> true, "10s", "30s");
    return new Dialect.Transaction() {
      @Override
      public void commit() {}

      @Override
      public void close() throws SQLException {
        session.query(SET_SESSION, row -> true, before);
      }
    };
  }
}
