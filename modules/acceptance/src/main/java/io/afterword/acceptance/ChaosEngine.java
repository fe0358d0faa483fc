package io.afterword.acceptance;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.Operation;
import io.afterword.Row;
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
    builder(pool(arguments[0]), arguments[1]).start();
    System.out.println("ready");
  }

  /** The first release. */
  public static AfterwordBuilder builder(DataSource dataSource, String serviceUrl) {
    return builder(dataSource, serviceUrl, SETTINGS, 1);
  }

  /**
   * Release 2 has other columns, operations, conditions and ordering keys than release 1, but the
   * writers' changes fire both alike.
   */
  static AfterwordBuilder builder(
      DataSource dataSource, String serviceUrl, TriggerSettings settings, int release) {
    String query = "?item={{id}}&version={{version}}&stamp={{stamp}}";
    String inLedger = "NEW.id MOD " + LEDGER_EVERY + " = 0";
    Trigger<Row> answer =
        onItems(Duty.ANSWER)
            .writes("answer", "answered")
            .handler(
                Webhook.to(serviceUrl + "/answer" + query)
                    .writeBack("answer", "/version")
                    .writeBack("answered", "/stamp")
                    .build());
    Trigger<Row> ledger =
        onItems(Duty.LEDGER)
            .when(inLedger)
            .handler(
                Webhook.to(serviceUrl + "/ledger" + query)
                    .sql(
                        "INSERT INTO ledger (item, version, stamp) VALUES ({{id}}, {{version}}, {{stamp}})")
                    .build());
    AfterwordBuilder builder = Afterword.builder(dataSource).settings(settings);
    return release == 1
        ? builder.trigger(answer).trigger(ledger)
        : builder
            .trigger(answer.watch("version", "extra").on(Operation.values()))
            .trigger(ledger.when(inLedger + " AND NEW.version <> 0"))
            .settings(Duty.LEDGER.trigger, settings.orderBy("NEW.id DIV " + 2 * LEDGER_EVERY));
  }

  static DataSource pool(String url) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setConnectionTimeout(2000);
    return pool;
  }

  static boolean isInLedger(int item) {
    return item % LEDGER_EVERY == 0;
  }

  private static Trigger<Row> onItems(Duty duty) {
    return Trigger.named(duty.trigger).table("items").watch("version").columns("stamp", "note");
  }
}
