package io.afterword.core.internal.jdbc;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** A connection on which some methods are replaced. */
public final class ConnectionView {
  private ConnectionView() {}

  /** Stands in for a method that returns nothing. */
  @FunctionalInterface
  public interface Replacement {
    void run() throws SQLException;
  }

  /** The function gives the replacement for a method and its arguments, or null to let it run. */
  public static Connection of(
      Connection connection, BiFunction<Method, Object[], @Nullable Replacement> replacements) {
    return (Connection)
        Proxy.newProxyInstance(
            ConnectionView.class.getClassLoader(),
            new Class<?>[] {Connection.class},
            (proxy, method, arguments) -> {
              Replacement replacement = replacements.apply(method, arguments);
              if (replacement != null) {
                replacement.run();
                return null;
              }
              if (method.getName().equals("equals")) {
                return proxy == arguments[0];
              }
              try {
                return method.invoke(connection, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
  }
}
