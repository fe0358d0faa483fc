package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.Ports;
import java.net.URI;
import java.net.http.HttpRequest;
import org.junit.jupiter.api.Test;

class HttpTest extends ServerCase {
  private final int port = Ports.free();

  @Test
  void servesTheDashboardHealthAndMetricsBehindItsToken() {
    geocoder("}, http { token = t0ken, read-only = true, port = " + port);
    run();
    insert(1);
    awaitRows("addresses", "lat = 53.8", 1);

    assertThat(get(port, "/", "").body()).contains("Afterword");
    eventually(() -> assertThat(get(port, "/health", "").statusCode()).isEqualTo(200));
    assertThat(get(port, "/metrics", "wrong").statusCode()).isEqualTo(401);
    assertThat(get(port, "/metrics", "t0ken").body()).contains("afterword_", "geocode");
    assertThat(
            send(request(port, "/api/pause?trigger=geocode", "t0ken")
                    .POST(HttpRequest.BodyPublishers.ofString("{}")))
                .body())
        .contains("read-only");
  }

  @Test
  void aPublicAddressWithNoTokenIsRefusedBeforeAnythingIsInstalled() {
    geocoder("}, http { host = \"0.0.0.0\"");
    assertThat(afterword("check").refused(2)).contains("shop.conf:5: http: ", "token");
    assertThat(db.strings("SHOW TABLES")).containsExactly("addresses");
  }

  @Test
  void aTakenPortStopsTheEngineAgain() {
    geocoder("}, http { port = " + URI.create(service.url()).getPort());
    assertThat(afterword("run").refused(2)).contains("cannot listen").doesNotContain("ready");
    assertThat(json("nodes")).isEmpty();
  }

  @Test
  void callsCarryATraceparentWhoseSpanReachesTheCollector() {
    try (Service collector = new Service()) {
      geocoder(
          "}, tracing { service-name = shop-triggers, endpoint = \""
              + collector.url()
              + "/v1/traces\"");
      run();
      insert(1);
      awaitRows("addresses", "lat = 53.8", 1);
      stop();
      assertThat(service.calls.get(0).headers().getFirst("traceparent"))
          .matches("00-[0-9a-f]{32}-[0-9a-f]{16}-0[13]");
      assertThat(collector.calls)
          .anyMatch(
              call -> call.body().contains("shop-triggers") && call.body().contains("geocode"));
    }
  }

  @Test
  void callsCarryATraceparentWithNoCollectorToo() {
    geocoder("");
    run();
    insert(1);
    awaitRows("addresses", "lat = 53.8", 1);
    assertThat(service.calls.get(0).headers().getFirst("traceparent"))
        .matches("00-[0-9a-f]{32}-[0-9a-f]{16}-0[13]");
  }
}
