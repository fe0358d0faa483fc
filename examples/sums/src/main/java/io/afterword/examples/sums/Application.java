package io.afterword.examples.sums;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.core.Afterword;
import io.afterword.core.TriggerSettings;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import javax.sql.DataSource;

/**
 * The whole program. Given a JDBC URL, it adds up the rows of {@code demo_sums} until it is ended.
 */
public final class Application {
  static final String TABLE =
      "CREATE TABLE demo_sums (id BIGINT PRIMARY KEY, a INT NOT NULL, b INT NOT NULL, total INT, writes INT DEFAULT 0 NOT NULL)";
  static final Duration SERVICE_DELAY = Duration.ofMillis(250);

  private Application() {}

  public static void main(String[] arguments) throws IOException {
    start(pool(arguments[0]), new SlowService(SERVICE_DELAY).uri());
    System.out.println("ready");
  }

  static HikariDataSource pool(String url) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    return pool;
  }

  static Afterword start(DataSource dataSource, URI service) {
    return Afterword.builder(dataSource)
        .entity(Sum.class)
        .handler(
            new Adder(
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build(), service))
        .settings(TriggerSettings.defaults().concurrency(500))
        .start();
  }
}
