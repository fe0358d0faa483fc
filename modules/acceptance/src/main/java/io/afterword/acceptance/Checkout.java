package io.afterword.acceptance;

import static java.util.Objects.requireNonNull;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Trigger;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.sql.PreparedStatement;
import java.time.Duration;

/** The audited trigger with steps: two calls, a wait for the bank's callback, and a third call. */
final class Checkout {
  static final String WHEN = "id MOD 100 = 10";
  static final int STEPS = 3;

  private static final int TIMEOUT_MILLIS = 4000;

  private Checkout() {}

  static Trigger<Row> trigger(String bankUrl) {
    return Trigger.named("checkout")
        .table("items")
        .watch("version")
        .columns("stamp")
        .when("NEW." + WHEN)
        .handle(change -> handle(bankUrl, change));
  }

  private static Outcome handle(String bankUrl, Change<Row> change) throws Exception {
    long item = requireNonNull(change.key().get("id", Long.class));
    long stamp = requireNonNull(change.row().get("stamp", Long.class));
    String url = "%s/%s/%s/".formatted(bankUrl, item, stamp);
    change.step("quote", Integer.class, key -> call(url + "0/" + key));
    change.step("pay", Integer.class, key -> call(url + "1/" + key + "/" + change.callbackToken()));
    String receipt = change.callback().orElse(null);
    if (receipt == null) {
      return Outcome.awaitCallback(Duration.ofHours(1));
    }
    change.step("confirm", Integer.class, key -> call(url + "2/" + key));
    return Outcome.transaction(
        connection -> {
          try (PreparedStatement insert =
              connection.prepareStatement(
                  "INSERT INTO payments (item, stamp, receipt) VALUES (?, ?, ?)")) {
            insert.setLong(1, item);
            insert.setLong(2, stamp);
            insert.setString(3, receipt);
            insert.executeUpdate();
          }
        });
  }

  private static int call(String url) throws IOException {
    HttpURLConnection connection =
        (HttpURLConnection) URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
    connection.setConnectTimeout(TIMEOUT_MILLIS);
    connection.setReadTimeout(TIMEOUT_MILLIS);
    connection.getInputStream().close();
    return connection.getResponseCode();
  }
}
