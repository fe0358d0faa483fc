package io.afterword.spring;

import static org.springframework.transaction.support.TransactionSynchronization.STATUS_COMMITTED;
import static org.springframework.transaction.support.TransactionSynchronization.STATUS_ROLLED_BACK;
import static org.springframework.transaction.support.TransactionSynchronization.STATUS_UNKNOWN;

import io.afterword.SqlWork;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/**
 * One run of a handler's SQL as a Spring transaction. The engine commits it, so it has two halves:
 * what precedes a commit ends with {@link #run}, and what follows one waits for {@link #complete}.
 */
final class JoinedTransaction {
  private static final Logger LOG = LoggerFactory.getLogger(JoinedTransaction.class);

  private final DataSource dataSource;
  private final List<PersistenceUnit> units;
  private final List<PersistenceUnit.Context> contexts = new ArrayList<>();
  private List<TransactionSynchronization> synchronizations = List.of();
  private volatile int status = STATUS_UNKNOWN;
  private volatile boolean lent = true;

  JoinedTransaction(DataSource dataSource, List<PersistenceUnit> units) {
    this.dataSource = dataSource;
    this.units = units;
  }

  /** If it throws, the transaction is complete. */
  void run(Connection connection, SqlWork work) throws Exception {
    try {
      runBound(connection, work);
    } catch (Exception | Error e) {
      decide(false);
      complete();
      throw e;
    }
  }

  void decide(boolean committed) {
    status = committed ? STATUS_COMMITTED : STATUS_ROLLED_BACK;
  }

  void complete() {
    boolean committed = status == STATUS_COMMITTED;
    contexts.forEach(context -> logFailure(() -> context.complete(committed)));
    if (committed) {
      logFailure(() -> TransactionSynchronizationUtils.invokeAfterCommit(synchronizations));
    }
    TransactionSynchronizationUtils.invokeAfterCompletion(synchronizations, status);
  }

  private void runBound(Connection connection, SqlWork work) throws Exception {
    ConnectionHolder holder = new ConnectionHolder(connection, true);
    holder.setSynchronizedWithTransaction(true);
    TransactionSynchronizationManager.bindResource(dataSource, holder);
    TransactionSynchronizationManager.initSynchronization();
    TransactionSynchronizationManager.setActualTransactionActive(true);
    try {
      units.forEach(unit -> contexts.add(unit.join(withoutControl(connection))));
      work.run(connection);
      if (holder.isRollbackOnly()
          || contexts.stream().anyMatch(PersistenceUnit.Context::isRollbackOnly)) {
        throw new UnexpectedRollbackException(
            "A part of the transaction failed and marked it rollback-only; let its exception through");
      }
      TransactionSynchronizationUtils.triggerBeforeCommit(false);
      contexts.forEach(PersistenceUnit.Context::prepare);
    } finally {
      TransactionSynchronizationUtils.triggerBeforeCompletion();
      synchronizations = TransactionSynchronizationManager.getSynchronizations();
      TransactionSynchronizationManager.clear();
      TransactionSynchronizationManager.unbindResource(dataSource);
      contexts.forEach(PersistenceUnit.Context::unbind);
      lent = false;
    }
  }

  /**
   * Hibernate begins and ends a transaction of its own, which must leave the engine's alone. Once
   * the work has run, nothing reaches the connection, which by then may be someone else's.
   */
  private Connection withoutControl(Connection connection) {
    InvocationHandler handler =
        (self, method, arguments) ->
            switch (method.getName()) {
              case "commit", "rollback", "setAutoCommit", "close", "clearWarnings", "getWarnings" ->
                  null;
              case "getAutoCommit", "isClosed" -> false;
              default -> {
                if (!lent && method.getDeclaringClass() != Object.class) {
                  throw new SQLException("The write-back's transaction is over");
                }
                yield AopUtils.invokeJoinpointUsingReflection(connection, method, arguments);
              }
            };
    return (Connection)
        Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {Connection.class}, handler);
  }

  private static void logFailure(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      LOG.error("A step after a write-back's transaction failed", e);
    }
  }
}
