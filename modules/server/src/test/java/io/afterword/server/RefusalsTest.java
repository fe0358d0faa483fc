package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.LogLines;
import io.afterword.fixtures.Ports;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A web service that refuses or fails, as an operator sees it. */
class RefusalsTest extends ServerCase {
  @AutoClose private final LogLines log = new LogLines();
  private final int port = Ports.free();

  @Test
  void aWrongKeyShowsInTheLogHealthStatusAndTimeline() {
    service.replies(401, "{}");
    geocoder("}, http { port = " + port);
    run();
    insert(3);
    eventually(
        () -> {
          assertThat(get(port, "/health", "").body()).contains("HTTP 401");
          assertThat(get(port, "/api/status", "").body()).contains("holdups", "HTTP 401");
          assertThat(afterword("status").ok()).contains("HTTP 401");
          assertThat(json("status").at("/0/holdups/0/cause").stringValue()).contains("HTTP 401");
          assertThat(afterword("timeline", "geocode", "2").ok()).contains("HTTP 401");
        });
    assertThat(log.with("HTTP 401")).hasSize(1);

    service.replies(200, LOCATION);
    awaitRows("addresses", "lat = 53.8", 3);
    eventually(() -> assertThat(afterword("status").ok()).doesNotContain("HTTP 401"));
    assertThat(log.with("Cleared")).hasSize(1);
  }

  @Test
  void fiveGoodRowsAreDoneInTheMiddleOfATenantsRefusedOnes() {
    service.answer =
        call ->
            call.body().contains("York")
                ? new Service.Reply(200, LOCATION)
                : new Service.Reply(401, "{}");
    geocoder("concurrency = 10");
    run();
    insert(200);
    eventually(() -> assertThat(afterword("status").ok()).contains("breaker-open"));
    db.execute(
        "INSERT INTO addresses (street, city) SELECT seq, IF(seq <= 5, 'York', 'Leeds') FROM seq_1_to_205");
    awaitRows("addresses", "lat = 53.8", 5);
  }

  @Test
  void rowsThatAreToldToWaitAnHourDoSoAlone() {
    service.headers = Map.of("Retry-After", "3600");
    service.replies(429, "{}");
    geocoder("");
    run();
    insert(10);
    eventually(() -> assertThat(afterword("status").ok()).contains("breaker-open", "HTTP 429"));
    service.replies(200, LOCATION);
    insert(5);
    awaitRows("addresses", "lat = 53.8", 5);
    assertThat(service.calls).hasSize(15);
    assertThat(afterword("timeline", "geocode", "1").ok()).contains("HTTP 429");
  }

  @Test
  void aDeadLetterShowsItsStackTrace() {
    service.answer =
        call -> {
          throw new IllegalStateException("The stand-in drops the connection");
        };
    geocoder("retry { attempts = 1 } }, http { port = " + port);
    run();
    insert(3);
    eventually(() -> assertThat(json("dead-letters", "list", "geocode")).hasSize(3));
    String id = json("dead-letters", "list", "geocode").at("/0/id").stringValue();
    assertThat(afterword("dead-letters", "show", "geocode", id).ok())
        .contains("closed the connection", "\n    at io.afterword.webhook.");
    assertThat(get(port, "/api/dead-letters?trigger=geocode", "").body())
        .contains("stackTrace", "at io.afterword.webhook.");
    assertThat(log.with("\tat ")).hasSize(1);
  }
}
