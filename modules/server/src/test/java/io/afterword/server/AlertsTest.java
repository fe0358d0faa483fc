package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The key {@code on-dead-letter}. */
class AlertsTest extends ServerCase {
  private volatile int chatStatus = 200;

  private void runRefused() {
    service.answer = call -> new Service.Reply(isAlert(call) ? chatStatus : 422, "{}");
    run();
  }

  private static boolean isAlert(Service.Call call) {
    return call.target().equals("/chat");
  }

  private List<Service.Call> alerts() {
    return service.calls.stream().filter(AlertsTest::isAlert).toList();
  }

  @Test
  void aRefusedAlertShowsInStatusAndIsRepeatedAsItWas() {
    geocoder(
        "on-dead-letter { url = ${SERVICE}/chat, body { text = \"{{change.count}} as {{change.key}}, {{change.id}}: {{change.error}}\" } }");
    chatStatus = 404;
    runRefused();
    insert(1);
    eventually(() -> assertThat(afterword("status").ok()).contains("an alert", "HTTP 404"));

    chatStatus = 200;
    awaitRows("afterword_alert", "letters = 0", 1);
    JsonNode letter = json("dead-letters", "list", "geocode").get(0);
    assertThat(alerts())
        .hasSizeGreaterThan(1)
        .extracting(call -> call.json().get("text").asString())
        .containsOnly(
            "1 as 1, " + letter.get("id").asString() + ": " + letter.get("error").asString());
    assertThat(alerts().stream().map(call -> call.headers().getFirst("Idempotency-Key")).distinct())
        .hasSize(1)
        .doesNotContainNull();
  }

  @Test
  void aSubscribersAlertHasTheDefaultBody() {
    configure(
        """
        queues.mail.subscribers.send {
          webhook { url = ${SERVICE}/send }
          on-dead-letter { url = ${SERVICE}/chat }
        }""");
    runRefused();
    afterword("queues", "send", "mail", "hello").ok();
    eventually(() -> assertThat(alerts()).hasSize(1));

    JsonNode body = alerts().get(0).json();
    assertThat(body.get("trigger").asString()).isEqualTo("mail-send");
    assertThat(body.get("count").longValue()).isEqualTo(1);
    assertThat(body.get("error").asString()).contains("HTTP 422");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          on-dead-letter { url = ${SERVICE}, body { a = "{{street}}" } } | an alert has no row
          on-dead-letter { url = ${SERVICE}, write-back { lat = /a } } | an alert is only sent
          on-dead-letter { bearer = a } | on-dead-letter.url: expected a URL
          webhook.body { a = "{{change.error}}" } | only in on-dead-letter
          """)
  void whatCannotWorkIsRefused(String keys, String problem) {
    geocoder(keys);
    assertThat(afterword("check").refused(2)).contains(problem);
  }
}
