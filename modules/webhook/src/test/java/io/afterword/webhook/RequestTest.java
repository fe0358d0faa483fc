package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.standardwebhooks.exceptions.WebhookVerificationException;
import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.vertx.core.http.HttpServerOptions;
import java.math.BigDecimal;
import java.net.URLDecoder;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class RequestTest extends WebhookFixture {
  private final String origin = answering(200, "ok");

  @Test
  void theDefaultIsAPostOfTheWholeChange() {
    Change<Row> change =
        Change.builder(Operation.UPDATE, row("id", 7L, "city", "Leeds"))
            .before(row("id", 7L, "city", null))
            .key(row("id", 7L))
            .id("c1")
            .trigger("geocode")
            .table("addresses")
            .attempt(2)
            .build();

    assertThat(closing(Webhook.to(origin).build()).handle(change).join()).isEqualTo(Outcome.done());

    assertThat(last().request().method().name()).isEqualTo("POST");
    assertThat(last().headers().get("Idempotency-Key")).isEqualTo("c1");
    assertThat(last().headers().get("Afterword-Attempt")).isEqualTo("2");
    assertThat(last().headers().get("Content-Type")).isEqualTo("application/json");
    assertThat(last().body())
        .isEqualTo(
            """
            {"id":"c1","trigger":"geocode","table":"addresses","operation":"UPDATE",\
            "key":{"id":7},"old":{"id":7,"city":null},"new":{"id":7,"city":"Leeds"}}""");
  }

  @Test
  void aDeletedRowIsOldAndAnIncompleteChangeSaysSo() {
    Change<Row> change = Change.builder(Operation.DELETE, row("id", 7L)).incomplete(true).build();
    closing(Webhook.to(origin).build()).handle(change).join();
    assertThat(last().body()).endsWith("\"old\":{\"id\":7},\"new\":null,\"incomplete\":true}");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void rowTextStaysInItsPlace(long seed) {
    Webhook json =
        closing(
            Webhook.to(origin + "/a/{{v}}/b?q={{v}}&r=1")
                .header("X-Value", "{{v}}")
                .jsonBody("{\"whole\": \"{{v}}\", \"part\": \"<{{V}}>\"}")
                .build());
    Webhook form =
        closing(Webhook.to(origin).formField("a b", "{{v}}").formField("c", "1").build());
    Random random = new Random(seed);
    for (int i = 0; i < 25; i++) {
      String text = awkwardText(random);

      call(json, "v", text);
      assertThat(decoded(last().uri(), "[/?&=]"))
          .containsExactly("", "a", text, "b", "q", text, "r", "1");
      assertThat(URLDecoder.decode(last().headers().get("X-Value").replace("+", "%2B"), UTF_8))
          .isEqualTo(text);
      JsonNode body = Json.MAPPER.readTree(last().body());
      assertThat(body.valueStream().map(JsonNode::stringValue))
          .containsExactly(text, "<" + text + ">");

      call(form, "v", text);
      assertThat(decoded(last().body(), "[&=]")).containsExactly("a b", text, "c", "1");
      assertThat(last().headers().get("Content-Type"))
          .isEqualTo("application/x-www-form-urlencoded");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".", ".."})
  void aValueThatWouldNameAnotherResourceIsNotSent(String value) {
    assertFails(call(Webhook.to(origin + "/users/{{v}}").method("delete"), "v", value), "path");
    assertThat(seen).isEmpty();
  }

  @Test
  void aGetHasNoBodyAndItsUrlMayBeTypedLoosely() {
    call(Webhook.to(" " + origin + "/café x?q={{ v }}&f=a%20b\n").method("get"), "v", null);
    assertThat(last().request().method().name()).isEqualTo("GET");
    assertThat(last().uri()).isEqualTo("/caf%C3%A9%20x?q=&f=a%20b");
    assertThat(last().body()).isEmpty();
    assertThat(last().headers().get("Content-Type")).isNull();
  }

  @Test
  void aPostWithNoBodyStatesItsLength() {
    call(Webhook.to(origin).noBody());
    assertThat(last().headers().get("Content-Length")).isEqualTo("0");
  }

  @Test
  void aPlaceholderThatIsAWholeStringKeepsItsType() {
    String template =
        """
        ["{{n}}", "{{text:n}}", "{{none}}", "{{json:doc}}", "{{old.n}}", 1,
         "{{{{n}}", 0.10, true, {"n": "{{new.n}} {{change.operation}}"}]""";
    call(
        Webhook.to(origin).jsonBody(template),
        "n",
        new BigDecimal("1.50"),
        "none",
        null,
        "doc",
        "{\"a\": [1.10]}");
    assertThat(last().body())
        .isEqualTo(
            """
            [1.50,"1.50",null,{"a":[1.10]},null,1,"{{n}}",0.10,true,{"n":"1.50 INSERT"}]""");
  }

  @Test
  void aValueThatIsAbsentOrNotJsonFailsBeforeAnyCall() {
    assertFails(call(Webhook.to(origin + "?q={{city}}"), "id", 1L), "city was not captured");
    assertFails(
        call(Webhook.to(origin).jsonBody("[\"{{json:v}}\"]"), "v", "1, 2"),
        "{{json:v}} is not JSON");
    Change<Row> incomplete =
        Change.builder(Operation.UPDATE, row("v", 1L)).incomplete(true).build();
    assertFails(
        closing(Webhook.to(origin + "?q={{old.v}}").build()).handle(incomplete).join(),
        "old value of column v");
    assertThat(seen).isEmpty();
  }

  @Test
  void callHeadersComeFromTheCallingThreadAndReplaceNothing() {
    ThreadLocal<String> trace = new ThreadLocal<>();
    trace.set("00-1-2-01");
    call(
        Webhook.to(origin)
            .header("Idempotency-Key", "order-{{id}}")
            .header("User-Agent", "shop")
            .callHeaders(() -> Map.of("traceparent", trace.get(), "user-agent", "other")),
        "id",
        7L);
    assertThat(last().headers().get("traceparent")).isEqualTo("00-1-2-01");
    assertThat(last().headers().getAll("Idempotency-Key")).containsExactly("order-7");
    assertThat(last().headers().getAll("User-Agent")).containsExactly("shop");
  }

  @Test
  void theReferenceLibraryAcceptsEachSecretsSignatureOfACompressedBody() throws Exception {
    String inflating =
        serve(new HttpServerOptions().setDecompressionSupported(true), r -> r.reply(200, ""));
    call(
        Webhook.to(inflating).gzip(true).signingSecret(secret('a')).signingSecret(secret('b')),
        "v",
        "é".repeat(5000));
    assertThat(last().request().bytesRead()).isGreaterThan(10_000);
    Map<String, List<String>> headers = new HashMap<>();
    last().headers().forEach(h -> headers.put(h.getKey(), List.of(h.getValue())));

    for (char key : "ab".toCharArray()) {
      var verifier = new com.standardwebhooks.Webhook(secret(key));
      assertThatCode(() -> verifier.verify(last().body(), headers)).doesNotThrowAnyException();
    }
    assertThatThrownBy(
            () -> new com.standardwebhooks.Webhook(secret('c')).verify(last().body(), headers))
        .isInstanceOf(WebhookVerificationException.class);
  }

  @Test
  void gzipMakesTheRequestSmaller() {
    call(Webhook.to(origin).gzip(true), "v", "x".repeat(10_000));
    assertThat(last().headers().get("Content-Encoding")).isEqualTo("gzip");
    assertThat(last().request().bytesRead()).isLessThan(1_000);
  }

  private static String secret(char filler) {
    return "whsec_" + Base64.getEncoder().encodeToString(("" + filler).repeat(32).getBytes(UTF_8));
  }

  @Test
  void anEverydayNumberHasNoExponent() {
    String url = answering(200, "") + "/?lon={{lon}}&n={{n}}&id={{id}}";

    call(Webhook.to(url), "lon", -0.0001, "n", 12_345_678f, "id", 120_000_000L);

    assertThat(last().uri()).isEqualTo("/?lon=-0.0001&n=12345678&id=120000000");
  }

  private static Stream<String> decoded(String text, String separators) {
    return Stream.of(text.split(separators)).map(part -> URLDecoder.decode(part, UTF_8));
  }
}
