package io.afterword.core.internal.h2;

import io.afterword.core.internal.dialect.Ability;
import io.afterword.core.internal.dialect.Capture;
import io.afterword.core.internal.dialect.Catalog;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.dialect.QueueTables;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.spi.shared.Destinations;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.h2.api.ErrorCode;
import org.h2.engine.SessionLocal;
import org.h2.jdbc.JdbcConnection;

/** Embedded H2, for demos and tests. */
public final class H2Dialect implements Dialect {
  private static final String NOW =
      "CAST(EXTRACT(EPOCH FROM CURRENT_TIMESTAMP(6)) * 1000000 AS BIGINT)";

  private static final Lock SCHEMA_LOCK = new ReentrantLock();
  private static final Set<Integer> LOCKED =
      Set.of(ErrorCode.LOCK_TIMEOUT_1, ErrorCode.DEADLOCK_1, ErrorCode.CONCURRENT_UPDATE_1);
  private static final Set<Integer> UNREACHABLE =
      Set.of(
          0,
          ErrorCode.DATABASE_IS_CLOSED,
          ErrorCode.DATABASE_CALLED_AT_SHUTDOWN,
          ErrorCode.OBJECT_CLOSED,
          ErrorCode.CONNECTION_BROKEN_1,
          ErrorCode.DATABASE_IS_READ_ONLY);

  static String quote(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  @Override
  public String product() {
    return "H2";
  }

  @Override
  public boolean serves(DatabaseMetaData server) throws SQLException {
    return server.getDatabaseProductName().equals("H2");
  }

  @Override
  public boolean can(Ability ability) {
    return false;
  }

  @Override
  public String slickProfile() {
    return "slick.jdbc.H2Profile";
  }

  @Override
  public Catalog catalog() {
    return new H2Catalog();
  }

  @Override
  public Capture capture() {
    return new H2Capture(this);
  }

  @Override
  public QueueTables queues() {
    return new H2Queues();
  }

  @Override
  public TableRows rows(Definition definition) {
    return new H2Rows(definition);
  }

  @Override
  public Destinations destinations(Session session) {
    return new H2Destinations(session);
  }

  @Override
  public Transaction begin(Session session, Mode mode) throws SQLException {
    Connection connection = session.connection();
    int isolation = connection.getTransactionIsolation();
    connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    connection.setAutoCommit(mode == Mode.ADMINISTRATIVE);
    seal(connection, mode == Mode.SEALED);
    return new Transaction() {
      @Override
      public void commit() throws SQLException {
        seal(connection, false);
        connection.commit();
      }

      @Override
      public void close() throws SQLException {
        seal(connection, false);
        connection.rollback();
        session.execute(
            "SET @afterword_trigger = NULL",
            "SET @afterword_row = NULL",
            "SET @afterword_depth = NULL");
        connection.setTransactionIsolation(isolation);
      }
    };
  }

  @Override
  public Fault classify(SQLException error) {
    if (LOCKED.contains(error.getErrorCode())) {
      return Fault.LOCKED;
    } else if (UNREACHABLE.contains(error.getErrorCode())) {
      return Fault.UNREACHABLE;
    }
    return String.valueOf(error.getSQLState()).startsWith("42S") ? Fault.SCHEMA : Fault.REFUSED;
  }

  @Override
  public String translate(String template) {
    return template
        .replace(" {index PRIMARY}", "")
        .replaceAll("\\{index (\\w+)}", "USE INDEX ($1)")
        .replace("{now}", NOW)
        .replace(" {no table}", "")
        .replace("{upsert}", "MERGE INTO")
        .replace("{share lock}", "FOR UPDATE") // H2 has no shared row locks.
        .replace("{may wait} ", "");
  }

  @Override
  public String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  @Override
  public String identifier(String name) {
    return quote(name);
  }

  @Override
  public long maxStatementBytes(Session session) {
    return Integer.MAX_VALUE;
  }

  @Override
  public int deleteByIds(
      Session session,
      String table,
      long mailboxId,
      String idColumn,
      Collection<Long> ids,
      String condition)
      throws SQLException {
    return session.updateEach(
        "DELETE FROM %s t WHERE t.lane = ? AND t.%s = ? AND %s"
            .formatted(table, idColumn, condition),
        ids.stream().map(id -> List.of(mailboxId, id)).toList());
  }

  /** The database is embedded, so every instance is in this JVM. */
  @Override
  public void lockSchema(Session session) {
    SCHEMA_LOCK.lock();
  }

  @Override
  public void unlockSchema(Session session) {
    SCHEMA_LOCK.unlock();
  }

  /** The switch by which H2 itself keeps a trigger from committing. */
  private static void seal(Connection connection, boolean sealed) throws SQLException {
    if (connection.unwrap(JdbcConnection.class).getSession() instanceof SessionLocal local) {
      local.setCommitOrRollbackDisabled(sealed);
    }
  }
}
