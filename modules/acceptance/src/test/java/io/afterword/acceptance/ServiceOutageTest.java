package io.afterword.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.Ports;
import io.afterword.fixtures.TestDatabase;
import io.afterword.webhook.Webhook;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ServiceOutageTest {
  private static HttpServer serve(int port) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 500);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, 1);
            exchange.getResponseBody().write('7');
          }
        });
    server.start();
    return server;
  }

  @Test
  void aRealOutageIsRiddenOutWithNoDeadLetter() throws Exception {
    int port = Ports.free();
    try (TestDatabase db = MariaDbServer.shared().newDatabase();
        Webhook webhook = Webhook.to("http://127.0.0.1:" + port).writeBack("answer", "").build()) {
      db.execute("CREATE TABLE t (id INT PRIMARY KEY, answer INT)");
      try (Afterword engine =
          Afterword.builder(db.dataSource())
              .settings(TriggerSettings.defaults().attempts(1))
              .trigger(Trigger.named("t").table("t").writes("answer").handler(webhook))
              .start()) {
        HttpServer before = serve(port);
        db.execute("INSERT t (id) SELECT seq FROM seq_1_to_50");
        engine.drain(Duration.ofMinutes(1));
        before.stop(0);

        db.execute("INSERT t (id) SELECT seq FROM seq_51_to_1000");
        await()
            .atMost(Duration.ofMinutes(1))
            .until(() -> engine.health().warnings().toString().contains("unavailable"));
        assertThat(db.number("SELECT COUNT(answer) FROM t")).isEqualTo(50);

        HttpServer after = serve(port);
        await()
            .atMost(Duration.ofMinutes(1))
            .until(() -> db.number("SELECT COUNT(*) FROM t WHERE answer = 7") == 1000);
        after.stop(0);
        assertThat(db.number("SELECT COUNT(*) FROM afterword_attempt")).isZero();
      }
    }
  }
}
