package io.afterword.core;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;

/** A DataSource that shows each statement to a test before it runs, which may then fail it. */
public final class Tampering {
  private Tampering() {}

  /** Sees a statement, or "COMMIT" for a commit through JDBC. */
  public interface Observer {
    void before(String sql) throws SQLException;
  }

  public static DataSource with(DataSource dataSource, Observer observer) {
    return wrap(DataSource.class, dataSource, observer);
  }

  private static <T> T wrap(Class<T> type, Object target, Observer observer) {
    return type.cast(
        Proxy.newProxyInstance(
            Tampering.class.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              if (method.getName().matches("prepareStatement|execute|addBatch")
                  && arguments != null) {
                observer.before((String) arguments[0]);
              } else if (method.getName().equals("commit")
                  || (method.getName().equals("setAutoCommit") && (Boolean) arguments[0])) {
                observer.before("COMMIT");
              }
              try {
                Object result = method.invoke(target, arguments);
                return switch (method.getName()) {
                  case "getConnection" -> wrap(Connection.class, result, observer);
                  case "createStatement" -> wrap(Statement.class, result, observer);
                  default -> result;
                };
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }
}
