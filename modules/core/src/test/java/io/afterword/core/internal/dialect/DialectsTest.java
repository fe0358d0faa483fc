package io.afterword.core.internal.dialect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DialectsTest {
  @ParameterizedTest
  @CsvSource({"MariaDB, 10, 5", "MySQL, 11, 0", "Oracle, 23, 1", "PostgreSQL, 14, 9"})
  void anotherServerIsToldWhichWouldDo(String product, int major, int minor) {
    assertThatThrownBy(() -> Dialects.of(server(product, major, minor)))
        .hasMessage(
            "Expected MariaDB 10.6 or later, or PostgreSQL 15 or later, or H2; found %s %d.%d",
            product, major, minor);
  }

  /** As in an application server, the thread's own loader does not see these classes. */
  @Test
  void dialectsAreFoundWithNoDriverByTheLoaderThatHasCore() throws Exception {
    List<URL> path = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (!new File(entry).getName().matches("(h2|mariadb|mysql|postgresql)-.*\\.jar")) {
        path.add(new File(entry).toURI().toURL());
      }
    }
    try (URLClassLoader loader =
        new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      assertThat(loader.getResource("org/h2/Driver.class")).isNull();
      assertThat(loader.getResource("org/mariadb/jdbc/Driver.class")).isNull();

      Object dialect =
          loader
              .loadClass(Dialects.class.getName())
              .getMethod("of", Connection.class)
              .invoke(null, server("MariaDB", 10, 6));

      assertThat(dialect.getClass().getSimpleName()).isEqualTo("MariaDbDialect");
      assertThat(dialect.getClass().getClassLoader()).isSameAs(loader);
    }
  }

  private static Connection server(String product, int major, int minor) {
    Map<String, Object> facts =
        Map.of(
            "getDatabaseProductName", product,
            "getDatabaseProductVersion", major + "." + minor,
            "getDatabaseMajorVersion", major,
            "getDatabaseMinorVersion", minor,
            "getDriverName", product + " driver");
    return answering(
        Connection.class, Map.of("getMetaData", answering(DatabaseMetaData.class, facts)));
  }

  private static <T> T answering(Class<T> type, Map<String, Object> answers) {
    return type.cast(
        Proxy.newProxyInstance(
            DialectsTest.class.getClassLoader(),
            new Class<?>[] {type},
            (self, method, arguments) -> answers.get(method.getName())));
  }
}
