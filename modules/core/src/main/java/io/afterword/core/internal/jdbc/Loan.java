package io.afterword.core.internal.jdbc;

import io.afterword.core.internal.util.Micros;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;

/** A connection from the application's pool, which goes back with the settings it came with. */
public final class Loan implements AutoCloseable {
  /** A connection that is silent for this long is given up. */
  public static final Duration PATIENCE = Duration.ofSeconds(20);

  private final Connection connection;
  private final boolean autoCommit;
  private final int networkTimeout;
  private boolean readUncommitted;

  private Loan(Connection connection, Duration patience) throws SQLException {
    this.connection = connection;
    autoCommit = connection.getAutoCommit();
    networkTimeout = connection.getNetworkTimeout();
    connection.setNetworkTimeout(
        Runnable::run, (int) Math.min(Integer.MAX_VALUE, Micros.of(patience) / 1000));
    if (!autoCommit) {
      connection.setAutoCommit(true);
    }
  }

  /** Borrows a connection in auto-commit mode. */
  public static Loan from(DataSource pool, Duration patience) throws SQLException {
    Connection connection = pool.getConnection();
    try {
      return new Loan(connection, patience);
    } catch (SQLException | RuntimeException e) {
      connection.close();
      throw e;
    }
  }

  /**
   * From now on nothing uncommitted is seen. The driver may have to ask the server for its level.
   */
  public void readOnlyCommitted() throws SQLException {
    if (connection.getTransactionIsolation() == Connection.TRANSACTION_READ_UNCOMMITTED) {
      readUncommitted = true;
      connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    }
  }

  public Connection connection() {
    return connection;
  }

  @Override
  public void close() throws SQLException {
    try (connection) {
      if (readUncommitted) {
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
      }
      if (connection.getAutoCommit() != autoCommit) {
        connection.setAutoCommit(autoCommit);
      }
      connection.setNetworkTimeout(Runnable::run, networkTimeout);
    }
  }
}
