package io.afterword.core;

import io.afterword.fixtures.TestDatabase;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;

/**
 * Fails the first commit that follows a statement as a lost connection would, and makes it later.
 */
final class LateCommit {
  private final TestDatabase db;
  private final String statement;
  private final AtomicBoolean used = new AtomicBoolean();
  private final CompletableFuture<Boolean> landed = new CompletableFuture<>();

  LateCommit(TestDatabase db, String statement) {
    this.db = db;
    this.statement = statement;
  }

  CompletableFuture<Boolean> landed() {
    return landed;
  }

  DataSource dataSource() {
    return view(
        DataSource.class,
        (proxy, method, arguments) ->
            method.getName().equals("getConnection")
                ? watched(db.dataSource().getConnection())
                : call(db.dataSource(), method, arguments));
  }

  private Connection watched(Connection real) {
    AtomicBoolean chosen = new AtomicBoolean();
    AtomicBoolean lost = new AtomicBoolean();
    return view(
        Connection.class,
        (proxy, method, arguments) -> {
          if (lost.get()) {
            throw new SQLException("lost", "08S01");
          } else if (method.getName().equals("prepareStatement")
              && ((String) arguments[0]).startsWith(statement)
              && !used.getAndSet(true)) {
            chosen.set(true);
          } else if (method.getName().equals("createStatement") && chosen.get()) {
            lost.set(true);
            CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS).execute(() -> commit(real));
            throw new SQLException("lost", "08S01");
          }
          return call(real, method, arguments);
        });
  }

  private void commit(Connection real) {
    try (Statement commit = real.createStatement()) {
      commit.execute("COMMIT");
      db.dataSource().evictConnection(real);
      landed.complete(true);
    } catch (SQLException e) {
      landed.completeExceptionally(e);
    }
  }

  private static Object call(Object target, Method method, Object[] arguments) throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }

  private static <T> T view(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(LateCommit.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
