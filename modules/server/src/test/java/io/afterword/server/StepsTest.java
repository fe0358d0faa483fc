package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.Ports;
import io.afterword.server.Service.Call;
import io.afterword.server.Service.Reply;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StepsTest extends ServerCase {
  private static final String CHECKOUT =
      """
      steps = [
        { name = tax, url = ${SERVICE}/tax, write-back { lat = /total } }
        { name = pay, url = ${SERVICE}/pay
          body { amount = "{{step.tax:/total}}", lines = "{{step.tax?:/lines}}", notify = "{{change.callback-url}}" }
          callback { timeout = 1h, ignore = [{ pointer = /state, equals = processing }] }
          replies = [{ pointer = /state, equals = declined, then = fail }], error-text = /why
          write-back { note = /state } } ]""";

  private final int port = Ports.free();

  @Test
  void aStepIsNotRepeatedAndAllWriteBacksCommitAfterTheCallback() {
    AtomicInteger payments = new AtomicInteger();
    String unneeded = "x".repeat(500_000);
    service.answer =
        call ->
            call.target().equals("/tax")
                ? new Reply(
                    200, "{\"total\": 12.50, \"lines\": [1], \"unneeded\": \"" + unneeded + "\"}")
                : new Reply(payments.incrementAndGet() == 1 ? 500 : 202, "{}");
    start(CHECKOUT);
    insert(1);
    eventually(
        () -> assertThat(json("timeline", "t", "1").toString()).containsIgnoringCase("callback"));
    eventually(() -> assertThat(service.calls).hasSize(3));
    stop();
    run();

    String url = service.calls.get(2).json().get("notify").asString();
    assertThat(post(url, "{\"state\": \"processing\"}")).isEqualTo("200 ignored");
    assertThat(db.number("SELECT COUNT(*) FROM addresses WHERE lat IS NULL")).isOne();
    assertThat(post(url.substring(0, url.length() - 8) + "AAAAAAAA", "{}")).startsWith("404");
    assertThat(post(url, "{\"state\": \"paid\"}")).isEqualTo("200 accepted");
    assertThat(post(url, "{\"state\": \"declined\"}")).isEqualTo("200 repeat");

    awaitRows("addresses", "lat = 12.5 AND note = 'paid' AND state = 'done'", 1);
    assertThat(service.calls).extracting(Call::target).containsExactly("/tax", "/pay", "/pay");
    assertThat(service.calls.get(2).body())
        .isEqualTo(service.calls.get(1).body())
        .startsWith("{\"amount\":12.50,\"lines\":[1],");
    List<String> keys =
        service.calls.stream().map(call -> call.headers().getFirst("Idempotency-Key")).toList();
    assertThat(keys.get(1)).isEqualTo(keys.get(2)).isNotEqualTo(keys.get(0));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
   200 | "n/a" | write-back.lat = /v | method = POST
   200 | "n/a" | sql = "UPDATE addresses SET lat = {{reply:/v}}" | method = POST
   200 | "n/a" | method = POST | sql = "UPDATE addresses SET lat = {{step.a:/v}}"
   200 | null | write-back.lat = /v | body.v = "{{step.a:/v}}"
   404 | 1 | replies = { status = 404, then = done } | sql = "UPDATE addresses SET lat = {{step.a:/v}}"
   """)
  void anUnusableReplyIsNotStoredAndNoLaterStepIsCalled(
      int status, String value, String first, String second) {
    service.replies(status, "{\"v\": " + value + "}");
    start(
        "steps = [{ name = a, url = ${SERVICE}/a, %s }, { name = b, url = ${SERVICE}/b, %s }]"
            .formatted(first, second));
    insert(1);
    awaitRows("addresses", "state = 'failed'", 1);
    assertThat(service.calls).extracting(Call::target).containsExactly("/a");
    service.replies(200, "{\"v\": 7}");
    afterword("dead-letters", "retry", "t", "--yes").ok();
    awaitRows("addresses", "state = 'done' AND lat = 7", 1);
    assertThat(service.calls).extracting(Call::target).containsExactly("/a", "/a", "/b");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aValueThatTheDatabaseWouldRefuseFailsItsOwnStep(boolean bySql) {
    record Kind(String type, Object bad, Object good) {}
    List<Kind> kinds =
        List.of(
            new Kind("INT", 99_999_999_999L, Integer.MAX_VALUE),
            new Kind("TINYINT", 300, true),
            new Kind("INT UNSIGNED", -1, 0),
            new Kind("DECIMAL(5,2)", 12345.5, 999.994),
            new Kind("ENUM('bug', 'why?')", "other", "BUG"),
            new Kind("DATE", "2024-02-30", "2024-02-29"),
            new Kind("VARCHAR(9) CHARACTER SET latin1", "漢", "é€"),
            new Kind("JSON", "hello", Map.of("a", 1)),
            new Kind("TINYTEXT", "x".repeat(256), "it's"),
            new Kind("TIMESTAMP NULL", "1900-01-01T00:00:00Z", "2024-02-29T12:00:00.5Z"));
    Map<String, Object> good = new HashMap<>();
    StringJoiner writes = new StringJoiner(", ");
    for (int i = 0; i < kinds.size(); i++) {
      db.execute("ALTER TABLE addresses ADD c" + i + " " + kinds.get(i).type());
      good.put("c" + i, kinds.get(i).good());
      writes.add(bySql ? "c%d = {{reply:/c%<d}}".formatted(i) : "c%d = /c%<d".formatted(i));
    }
    service.answer =
        call -> {
          Map<String, Object> reply = new HashMap<>(good);
          int i = call.json().at("/key/id").asInt() - 1;
          if (i < kinds.size()) {
            reply.put("c" + i, kinds.get(i).bad());
          }
          return new Reply(200, JSON.writeValueAsString(reply));
        };
    start(
        "steps = [{ name = a, url = ${SERVICE}/a, %s }, { name = b, url = ${SERVICE}/b }]"
            .formatted(
                bySql
                    ? "sql = \"UPDATE addresses SET " + writes + " WHERE id = {{id}}\""
                    : "write-back { " + writes + " }"));
    insert(kinds.size() + 1);
    awaitRows("addresses", "state = 'failed'", kinds.size());
    awaitRows("addresses", "state = 'done' AND c4 = 'bug'", 1);
    assertThat(service.calls)
        .filteredOn(call -> call.target().equals("/b"))
        .extracting(call -> call.json().at("/key/id").asInt())
        .containsExactly(kinds.size() + 1);
  }

  @Test
  void anAmountOrAnUnusedChoiceNeedNotBeInItsColumnsRange() {
    db.execute("ALTER TABLE addresses ADD n INT UNSIGNED DEFAULT 5, ADD m INT UNSIGNED");
    service.replies(200, "{\"v\": -1}");
    start(
        """
        steps = [{ name = a, url = ${SERVICE}
          sql = "UPDATE addresses SET n = n + {{reply:/v}}, m = GREATEST(0, {{reply:/v}})" }]""");
    insert(1);
    awaitRows("addresses", "n = 4 AND m = 0", 1);
  }

  @Test
  void withACallbackOnlyARuleWithAStatusJudgesTheCallsOwnReply() {
    List<Reply> replies =
        List.of(
            new Reply(200, "queued"), new Reply(200, "{\"type\": \"card\"}"), new Reply(202, "{}"));
    service.answer =
        call -> {
          post(call.json().get("to").asString(), "{\"type\": \"paid\"}");
          return replies.get(call.json().get("id").asInt() - 1);
        };
    start(
        """
        webhook { url = ${SERVICE}, body { id = "{{id}}", to = "{{change.callback-url}}" }, callback.timeout = 1h
          replies = [{ pointer = /type, not-equals = paid, then = fail }, { status = 202, then = fail }] }""");
    insert(3);
    awaitRows("addresses", "state = IF(id = 3, 'failed', 'done')", 3);
  }

  @Test
  void aTimeOutDoesNotGoOnToAStepThatNeedsTheCallback() {
    start(
        """
   steps = [
     { name = a, url = ${SERVICE}/a, form.to = "{{change.callback-url}}", callback { timeout = 100ms, on-timeout = continue } }
     { name = b, url = ${SERVICE}/b, sql = "UPDATE addresses SET lat = {{step.a:/v}}" } ]""");
    insert(1);
    awaitRows("addresses", "state = 'failed'", 1);
    assertThat(service.calls).extracting(Call::target).containsExactly("/a");
  }

  @Test
  void aRenamedStepIsNotCalledAgain() {
    String steps =
        "steps = [{ name = %s, url = ${SERVICE}/pay }, { name = b, url = ${SERVICE}/b }]";
    service.answer = call -> new Reply(call.target().equals("/b") ? 422 : 200, "{}");
    start(steps.formatted("pay"));
    insert(1);
    awaitRows("addresses", "state = 'failed'", 1);
    service.replies(200, "{}");
    for (String renamed : List.of(steps.formatted("charge"), "webhook.url = ${SERVICE}/pay")) {
      stop();
      start(renamed);
      afterword("dead-letters", "retry", "t", "--yes").ok();
      eventually(
          () ->
              assertThat(deadLetters("t")).singleElement().asString().contains("a step named pay"));
    }
    stop();
    start(steps.formatted("pay"));
    afterword("dead-letters", "retry", "t", "--yes").ok();
    awaitRows("addresses", "state = 'done'", 1);
    assertThat(service.calls).extracting(Call::target).containsExactly("/pay", "/b", "/b");
  }

  @Test
  void aRenamedTriggerStillIgnoresProgressAtItsOldUrl() throws IOException {
    service.replies(200, "{\"total\": 1}");
    start(CHECKOUT);
    insert(1);
    awaitRows("afterword_step", "name = 'pay'", 2);
    stop();
    write(Files.readString(file()).replace("triggers.t {", "triggers.u { formerly = t,"));
    run();
    String url = service.calls.get(1).json().get("notify").asString();
    assertThat(post(url, "{\"state\": \"processing\"}")).isEqualTo("200 ignored");
    assertThat(post(url, "{\"state\": \"paid\"}")).isEqualTo("200 accepted");
    awaitRows("addresses", "note = 'paid'", 1);
  }

  @Test
  void aStepsValueIsNoCredential() {
    configure(
        """
   triggers.t { table = addresses, steps = [{ name = login, url = ${SERVICE} }
     { name = b, url = ${SERVICE}, headers.Authorization = "Bearer {{step.login:/token}}" }] }""");
    assertThat(afterword("check").refused(2)).contains("use oauth2");
  }

  @Test
  void aRuleJudgesACallbackThatComesBeforeTheReply() {
    service.answer =
        call -> {
          if (call.target().equals("/pay")) {
            post(
                call.json().get("notify").asString(),
                "{\"state\": \"declined\", \"why\": \"No funds\"}");
          }
          return new Reply(200, "{\"total\": 1}");
        };
    start(CHECKOUT);
    insert(1);

    awaitRows("addresses", "state = 'failed' AND lat IS NULL", 1);
    assertThat(deadLetters("t"))
        .singleElement()
        .asString()
        .contains("Step pay: The callback matches reply rule 1", "No funds");
  }

  @Test
  void aReplyThatLacksAValueStopsBeforeTheNextStepAndARetryCallsAgain() {
    start(
        """
        steps = [
          { name = gone, url = ${SERVICE}/gone, replies = { status = 404, then = done }, write-back { lon = /x } }
          { name = a, url = ${SERVICE}/a }
          { name = b, url = ${SERVICE}"/b/{{step.a:xpath://id}}", sql = "UPDATE addresses SET note = {{step.a:xpath://id}}" } ]""");
    service.answer = call -> new Reply(call.target().equals("/gone") ? 404 : 200, "<r/>");
    insert(1);
    awaitRows("addresses", "state = 'failed'", 1);
    assertThat(deadLetters("t"))
        .singleElement()
        .asString()
        .contains("Step a: The reply has no value");

    service.replies(200, "<r><id>k9</id></r>");
    afterword("dead-letters", "retry", "t", "--yes").ok();
    awaitRows("addresses", "state = 'done' AND note = 'k9' AND lon IS NULL", 1);
    assertThat(service.calls)
        .extracting(Call::target)
        .containsExactly("/gone", "/a", "/a", "/b/k9");
  }

  @Test
  void anErrorThatRepeatsTheCallbackUrlDoesNotShowItsToken() {
    start(
        "webhook { url = ${SERVICE}, body.to = \"{{change.callback-url}}\", callback.timeout = 1h, error-text = /to }");
    service.answer = call -> new Reply(400, call.body());
    insert(1);
    awaitRows("addresses", "state = 'failed'", 1);
    assertThat(deadLetters("t"))
        .singleElement()
        .asString()
        .contains(": ***")
        .doesNotContain("/callbacks/");
  }

  @Test
  void aSubscriberHasLookupsAndCallbacksToo() {
    insert(1);
    configure(
        """
        callbacks { port = %d, public-url = "%s" }
        queues.jobs.subscribers.work {
          lookups.address = "SELECT city FROM addresses WHERE id = {{body}}"
          webhook { url = ${SERVICE}"/{{lookup.address.city}}", body.to = "{{change.callback-url}}"
            callback { timeout = 1h, ignore = { text = true, equals = wait } }
            sql = "UPDATE addresses SET note = {{reply:text}} WHERE id = {{body}}" } }"""
            .formatted(port, origin()));
    run();
    afterword("queues", "send", "jobs", "1").ok();
    eventually(() -> assertThat(service.calls).extracting(Call::target).containsExactly("/Leeds"));

    String url = service.calls.get(0).json().get("to").asString();
    assertThat(post(url, "wait")).isEqualTo("200 ignored");
    assertThat(post(url, "ready")).isEqualTo("200 accepted");
    awaitRows("addresses", "note = 'ready'", 1);
  }

  @Test
  void aTakenPortStopsTheStart() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      configure(
          "callbacks.port = %d, triggers.t { table = addresses, webhook.url = ${SERVICE} }"
              .formatted(taken.getLocalPort()));
      assertThat(afterword("run").refused(2))
          .contains("callbacks.port: cannot listen")
          .doesNotContain("ready");
    }
  }

  @ParameterizedTest
  @CsvSource({"fail, state = 'failed' AND lat IS NULL", "continue, state = 'done' AND lat = 53.8"})
  void aTimeOutMakesADeadLetterUnlessTheFileGoesOn(String choice, String ending) {
    start(
        """
        steps = [
          { name = a, url = ${SERVICE}, form.to = "{{change.callback-url}}", callback { timeout = 100ms, on-timeout = %s }, write-back.lon = /x }
          { name = b, url = ${SERVICE}, write-back.lat = /location/lat } ]"""
            .formatted(choice));
    insert(1);
    awaitRows("addresses", ending, 1);
  }

  @Test
  void signedEventsAtOneUrlFindTheirRowsByReference() throws Exception {
    Files.writeString(folder.resolve("events"), "whsec_events\n");
    service.answer =
        call -> new Reply(202, "{\"id\": \"pi_%s\"}".formatted(call.json().at("/key/id")));
    start(
        """
        webhook { url = ${SERVICE}, write-back { note = /type }
          callback { timeout = 1h, reference { reply = /id, event = /object }, signature { scheme = stripe, secret-file = events }
            ignore = { pointer = /type, equals = processing } } }""");
    assertThat(event("pi_1", "early")).isEqualTo("200 accepted");
    insert(2);
    awaitRows("addresses", "id = 1 AND note = 'early'", 1);

    assertThat(
            post(
                origin() + "/callbacks/t/callback", "{\"object\": \"pi_2\", \"type\": \"forged\"}"))
        .startsWith("401");
    assertThat(event("pi_2", "processing")).isEqualTo("200 ignored");
    assertThat(event("pi_2", "paid")).isEqualTo("200 accepted");
    awaitRows("addresses", "id = 2 AND note = 'paid'", 1);
    assertThat(service.calls).hasSize(2);
  }

  private String event(String reference, String type) throws Exception {
    String body = JSON.writeValueAsString(Map.of("object", reference, "type", type));
    return post(
        StripeEvents.signed(request(port, "/callbacks/t/callback", ""), "whsec_events", body),
        body);
  }

  private void start(String handler) {
    configure(
        """
        callbacks { port = %d, public-url = "%s/" }
        triggers.t { table = addresses, status-column = state, retry { min-backoff = 10ms, max-backoff = 20ms }
        %s
        }"""
            .formatted(port, origin(), handler));
    run();
  }

  private String origin() {
    return "http://127.0.0.1:" + port;
  }

  private static String post(String url, String body) {
    return post(HttpRequest.newBuilder(URI.create(url)), body);
  }

  private static String post(HttpRequest.Builder request, String body) {
    HttpResponse<String> answer = send(request.POST(HttpRequest.BodyPublishers.ofString(body)));
    return answer.statusCode() + " " + answer.body().strip();
  }
}
