package io.afterword.examples.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.fixtures.JavaProcess;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class DemoTest {
  private final HttpClient client = HttpClient.newHttpClient();

  @Test
  void theShopIsBusyAndItsFailedRowCanBeRetried() throws Exception {
    try (JavaProcess demo = JavaProcess.start(List.of(), Demo.class, "--port", "0")) {
      String output = demo.awaitOutput("Ctrl-C").output();
      URI api = URI.create(output.replaceFirst("(?s).*is at (\\S+).*", "$1api/"));

      sees(api.resolve("runs?trigger=receipt"), "Receipt sent");
      sees(api.resolve("dead-letters?trigger=geocode&key=7"), "no such street");
      client.send(
          HttpRequest.newBuilder(api.resolve("dead-letters/retry?trigger=geocode&key=7"))
              .POST(HttpRequest.BodyPublishers.noBody())
              .build(),
          BodyHandlers.discarding());
      sees(api.resolve("timeline?trigger=geocode&key=7"), "Found at");
    }
  }

  private void sees(URI uri, String text) {
    HttpRequest request = HttpRequest.newBuilder(uri).build();
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () -> assertThat(client.send(request, BodyHandlers.ofString()).body()).contains(text));
  }
}
