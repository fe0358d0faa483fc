package io.afterword.core.internal.dialect;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.jdbc.Commit;
import io.afterword.core.internal.jdbc.Loan;
import io.afterword.core.internal.jdbc.Reconnector;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.jdbc.WriteGuard;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The user's one DataSource. It lends sessions, a bounded number at a time, and never nested. */
public final class Database {
  private static final Duration LONG_PATIENCE = Duration.ofSeconds(150);

  private final DataSource pool;
  private final Dialect dialect;
  private final boolean upperCase;
  private final long maxStatementBytes;
  private final Semaphore connections;
  private final WriteGuard guard;
  private final Reconnector reconnector = new Reconnector();

  /** Work on one session. */
  @FunctionalInterface
  public interface Work<T extends @Nullable Object> {
    T run(Session session) throws SQLException;
  }

  /** Work on one session that returns nothing. */
  @FunctionalInterface
  public interface Task {
    void run(Session session) throws SQLException;
  }

  private Database(DataSource pool, Session session, int connections) throws SQLException {
    this.pool = pool;
    this.dialect = Dialects.of(session.connection());
    this.upperCase = session.connection().getMetaData().storesUpperCaseIdentifiers();
    this.maxStatementBytes = dialect.maxStatementBytes(session);
    this.connections = new Semaphore(connections, true);
    this.guard = dialect.guard();
  }

  private Database(Database same, WriteGuard guard) {
    this.pool = same.pool;
    this.dialect = same.dialect;
    this.upperCase = same.upperCase;
    this.maxStatementBytes = same.maxStatementBytes;
    this.connections = same.connections;
    this.guard = guard;
  }

  /** Finds out which database is behind the pool. */
  public static Database open(DataSource pool, int connections) {
    try (Loan loan = Loan.from(pool, Loan.PATIENCE)) {
      return new Database(pool, new Session(loan.connection()), connections);
    } catch (SQLException e) {
      throw new AfterwordException("Cannot reach the database: " + e.getMessage(), e);
    }
  }

  /**
   * The same database for one who remembers what it holds. Once it may have gone back, the listener
   * is told, and no write succeeds any more.
   */
  public Database pinned(Consumer<WriteGuard.StepBack> listener) throws SQLException {
    return new Database(this, direct(session -> guard.pin(session, listener)));
  }

  /** From now on, a pinned database that lacks this has gone back. */
  public void committed(Commit commit) {
    guard.committed(commit);
  }

  /** Throws what a write would. */
  public void checkWritable() throws SQLException {
    runDirect(Session::checkWritable);
  }

  /** The same for a borrowed connection, which is written to with no session. */
  public void checkWritable(Loan loan) throws SQLException {
    guarded(loan, returning(Session::checkWritable));
  }

  public Dialect dialect() {
    return dialect;
  }

  /** How the database spells an unquoted name. */
  public String fold(String name) {
    return upperCase ? name.toUpperCase(Locale.ROOT) : name;
  }

  public long maxStatementBytes() {
    return maxStatementBytes;
  }

  public Loan borrow() throws SQLException {
    return Loan.from(pool, Loan.PATIENCE);
  }

  /**
   * Runs statements that each commit, under the pool's own settings and ahead of queued work. For
   * cheap reads and heartbeats.
   */
  public <T> T direct(Work<T> work) throws SQLException {
    try (Loan loan = borrow()) {
      return guarded(loan, work);
    }
  }

  /** As {@link #direct}, for work with no result. */
  public void runDirect(Task task) throws SQLException {
    direct(returning(task));
  }

  /** One READ COMMITTED transaction under the engine's settings, in which a lock is not awaited. */
  public <T> T transaction(Work<T> work) throws SQLException {
    return run(Dialect.Mode.OWN, Loan.PATIENCE, work);
  }

  /** As {@link #direct}, but in its turn among transactions, and it sees only what is committed. */
  public <T> T plainly(Work<T> work) throws SQLException {
    connections.acquireUninterruptibly();
    try (Loan loan = borrow()) {
      loan.readOnlyCommitted();
      return guarded(loan, work);
    } finally {
      connections.release();
    }
  }

  /** As {@link #transaction}, for work with no result. */
  public void run(Task task) throws SQLException {
    transaction(returning(task));
  }

  /** Statements that each commit and may take a minute or two, such as DDL. */
  public <T> T administer(Work<T> work) throws SQLException {
    return run(Dialect.Mode.ADMINISTRATIVE, LONG_PATIENCE, work);
  }

  /** As {@link #administer}, while no other instance changes our schema. */
  public void exclusively(Task task) throws SQLException {
    administer(
        session -> {
          dialect.lockSchema(session);
          try {
            task.run(session);
            return true;
          } finally {
            dialect.unlockSchema(session);
          }
        });
  }

  /** A transaction that includes a handler's SQL, which cannot end it early. */
  public <T> T sealedTransaction(Duration longestStatement, Work<T> work) throws SQLException {
    return run(
        Dialect.Mode.SEALED, Collections.max(List.of(longestStatement, Loan.PATIENCE)), work);
  }

  private static Work<Boolean> returning(Task task) {
    return session -> {
      task.run(session);
      return true;
    };
  }

  private <T> T guarded(Loan loan, Work<T> work) throws SQLException {
    try {
      return work.run(new Session(loan.connection(), guard));
    } catch (WriteGuard.ReadOnly e) {
      reconnector.refused(loan.connection());
      throw e;
    }
  }

  private <T> T run(Dialect.Mode mode, Duration patience, Work<T> work) throws SQLException {
    connections.acquireUninterruptibly();
    try (Loan loan = Loan.from(pool, patience)) {
      if (mode == Dialect.Mode.ADMINISTRATIVE) {
        loan.readOnlyCommitted();
      }
      Session session = new Session(loan.connection());
      try (Dialect.Transaction transaction = dialect.begin(session, mode)) {
        T result = guarded(loan, work);
        transaction.commit();
        return result;
      }
    } finally {
      connections.release();
    }
  }
}
