package io.afterword.acceptance;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.webhook.Webhook;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;

/** The application under test: one trigger that updates its row, and one that keeps a ledger. */
public final class ChaosEngine {
  /** Every item with an id that this divides is in the ledger. */
  static final int LEDGER_EVERY = 20;

  /** Small and quick to start, since it is killed often. */
  public static final List<String> JVM_OPTIONS =
      List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  public static final TriggerSettings SETTINGS =
      TriggerSettings.defaults()
          .concurrency(500)
          .attempts(1000)
          .minBackoff(Duration.ofMillis(50))
          .maxBackoff(Duration.ofMillis(500));

  private ChaosEngine() {}

  /** Takes the database's URL and the service's. */
  public static void main(String[] arguments) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(arguments[0]);
    pool.setConnectionTimeout(2000);
    builder(pool, arguments[1]).start();
    System.out.println("ready");
  }

  public static AfterwordBuilder builder(DataSource dataSource, String serviceUrl) {
    String query = "?item={{id}}&version={{version}}";
    return Afterword.builder(dataSource)
        .settings(SETTINGS)
        .trigger(
            Trigger.named("answer")
                .table("items")
                .watch("version")
                .writes("answer")
                .handler(
                    Webhook.to(serviceUrl + "/answer" + query)
                        .writeBack("answer", "/answer")
                        .build()))
        .trigger(
            Trigger.named("ledger")
                .table("items")
                .watch("version")
                .when("NEW.id MOD " + LEDGER_EVERY + " = 0")
                .handler(
                    Webhook.to(serviceUrl + "/ledger" + query)
                        .sql("INSERT INTO ledger (item, version) VALUES ({{id}}, {{version}})")
                        .build()));
  }
}
