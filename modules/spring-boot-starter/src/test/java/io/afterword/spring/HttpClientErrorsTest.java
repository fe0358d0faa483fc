package io.afterword.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.DeadLetterAlert;
import io.afterword.core.Operations;
import io.afterword.core.Trigger;
import io.afterword.core.operations.Timeline;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/** Each row's id is the status that the service answers with. */
class HttpClientErrorsTest {
  private final TestDatabase db = MariaDbServer.shared().newDatabase();
  private final List<DeadLetterAlert> alerts = new CopyOnWriteArrayList<>();
  private HttpServer service;

  @BeforeEach
  void serve() throws IOException {
    db.execute("CREATE TABLE calls (id INT PRIMARY KEY)");
    service = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    service.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.getResponseHeaders().set("Retry-After", "7200");
            int status = Integer.parseInt(exchange.getRequestURI().getPath().substring(1));
            exchange.sendResponseHeaders(status, -1);
          }
        });
    service.start();
  }

  @AfterEach
  void stop() {
    service.stop(0);
    db.close();
  }

  private String url(Change<Row> change) {
    return "http://127.0.0.1:" + service.getAddress().getPort() + "/" + change.key().get("id");
  }

  private Trigger<Row> calling(String client) {
    Trigger<Row> trigger =
        Trigger.named("call")
            .table("calls")
            .failOn(
                HttpClientErrorException.Unauthorized.class,
                WebClientResponseException.Unauthorized.class);
    return client.equals("RestClient")
        ? trigger.handle(
            change -> {
              RestClient.create(url(change)).get().retrieve().toBodilessEntity();
              return Outcome.done();
            })
        : trigger.handleAsync(
            change ->
                WebClient.create(url(change))
                    .get()
                    .retrieve()
                    .toBodilessEntity()
                    .map(reply -> Outcome.done())
                    .toFuture());
  }

  @ParameterizedTest
  @ValueSource(strings = {"RestClient", "WebClient"})
  void theStatusDecidesUnlessTheTriggerHasARule(String client) {
    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(AfterwordAutoConfiguration.class))
        .withBean(DataSource.class, db::dataSource, bean -> bean.setDestroyMethodName(""))
        .withBean(Trigger.class, () -> calling(client))
        .withBean(DeadLetterAlert.Sender.class, () -> alerts::add)
        .withPropertyValues("afterword.defaults.mailboxes=1")
        .run(
            context -> {
              db.execute("INSERT INTO calls VALUES (200), (401), (409), (422), (429), (500)");
              context
                  .getBean(AfterwordEngine.class)
                  .running()
                  .orElseThrow()
                  .drain(Duration.ofMinutes(1));

              Operations operations = context.getBean(Operations.class);
              assertThat(List.of(200, 401, 409, 422, 429, 500))
                  .map(status -> state(operations.history().timeline("call", status)))
                  .containsExactly(
                      "DONE",
                      "DEAD",
                      "waits, 1 failed",
                      "DEAD",
                      "waits, 0 failed",
                      "waits, 1 failed");
              assertThat(operations.history().timeline("call", 429).waitingFor())
                  .contains("HTTP 429", client);
              await().atMost(Duration.ofMinutes(1)).until(() -> !alerts.isEmpty());
            });
  }

  @Test
  void neitherClientHasToBeOnTheClassPath() throws Exception {
    List<URL> others = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (!entry.contains("spring-web")) {
        others.add(Path.of(entry).toUri().toURL());
      }
    }
    try (var loader =
        new URLClassLoader(others.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Class<?> type = loader.loadClass(Trigger.class.getName());
      Object trigger = type.getMethod("named", String.class).invoke(null, "call");
      Method judged =
          loader.loadClass(HttpClientErrors.class.getName()).getDeclaredMethod("judgedFor", type);
      judged.setAccessible(true);
      assertThat(judged.invoke(null, trigger)).isSameAs(trigger);
    }
  }

  private static String state(Timeline timeline) {
    Timeline.Entry entry = timeline.entries().get(0);
    if (entry.run() != null) {
      return entry.run().status().name();
    }
    assertThat(entry.dueAt()).isAfter(Instant.now().plus(Duration.ofHours(1)));
    return "waits, " + entry.failedAttempts().size() + " failed";
  }
}
