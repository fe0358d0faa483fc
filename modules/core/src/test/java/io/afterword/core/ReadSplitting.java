package io.afterword.core;

import io.afterword.core.internal.jdbc.Session;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import javax.sql.DataSource;

/** A DataSource that sends each query outside a transaction to a replica, as some proxies do. */
final class ReadSplitting {
  private ReadSplitting() {}

  static DataSource between(DataSource primary, DataSource replica) {
    return proxy(
        DataSource.class,
        (proxy, method, arguments) ->
            method.getName().equals("getConnection")
                ? between(primary.getConnection(), replica.getConnection())
                : call(primary, method, arguments));
  }

  private static Connection between(Connection primary, Connection replica) {
    return proxy(
        Connection.class,
        (proxy, method, arguments) -> {
          if (method.getName().equals("close")) {
            replica.close();
          }
          boolean read =
              method.getName().equals("prepareStatement")
                  && ((String) arguments[0]).startsWith("SELECT ")
                  && new Session(primary).number("SELECT @@in_transaction") == 0;
          return call(read ? replica : primary, method, arguments);
        });
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(
            ReadSplitting.class.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static Object call(Object target, Method method, Object[] arguments) throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }
}
