package io.afterword.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.Ports;
import io.afterword.fixtures.Readme;
import io.afterword.server.Service.Call;
import io.afterword.server.Service.Reply;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URLDecoder;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Document;
import org.xml.sax.SAXException;
import tools.jackson.databind.JsonNode;

/**
 * Runs each file of docs/recipes.md against a stand-in that refuses what the real service would.
 */
class RecipesTest extends ServerCase {
  private static final String SECRET = "sk-0123456789";
  private static final String ORDERS =
      "CREATE TABLE orders (id INT PRIMARY KEY, cents INT, customer TEXT, card TEXT, email TEXT, payment TEXT, payment_error TEXT, payment_id TEXT)";
  private static final String ENVELOPE = "http://schemas.xmlsoap.org/soap/envelope/";
  private static final String CALCULATOR = "http://tempuri.org/";

  @Test
  void aChatModelClassifiesTickets() throws IOException {
    db.execute("CREATE TABLE customers (id INT PRIMARY KEY, plan TEXT)");
    db.execute("INSERT INTO customers VALUES (1, 'gold')");
    db.execute(
        "CREATE TABLE tickets (id INT PRIMARY KEY, customer_id INT, text TEXT, category ENUM('billing', 'bug', 'other'))");
    Iterator<String> answers =
        List.of(
                "I think that it is a bug.",
                "{\"category\": \"b",
                "```json\n{\"category\": \"bug\"}\n```")
            .iterator();
    service.answer =
        call -> {
          db.execute("UPDATE customers SET plan = 'free'");
          JsonNode messages = call.json().path("messages");
          boolean valid =
              call.json().path("model").isString()
                  && call.json().at("/response_format/type").asString().equals("json_object")
                  && messages.toString().toLowerCase(Locale.ROOT).contains("json")
                  && messages
                      .valueStream()
                      .allMatch(
                          each ->
                              each.path("role").asString().matches("system|user")
                                  && each.path("content").isString());
          return isAuthorized(call, "/v1/chat/completions", "application/json") && valid
              ? ok(
                  Map.of(
                      "choices",
                      List.of(
                          Map.of(
                              "index",
                              0,
                              "message",
                              Map.of("role", "assistant", "content", answers.next())))))
              : error(400, "Invalid request");
        };
    start("classify");
    db.execute("INSERT INTO tickets VALUES (1, 1, 'It says \"no\"', NULL)");

    awaitRows("tickets", "category = 'bug'", 1);
    assertThat(service.calls)
        .hasSize(3)
        .extracting(Call::body)
        .containsOnly(service.calls.get(0).body());
    assertThat(service.calls.get(2).json().at("/messages/1/content").asString())
        .isEqualTo("Plan: gold\nIt says \"no\"");
  }

  @Test
  void embeddingsGoInBatchesAndOnlyABadRowFails() throws IOException {
    boolean vectors = MariaDbServer.shared().isAtLeast(11, 7);
    db.execute(
        "CREATE TABLE products (id INT PRIMARY KEY, description MEDIUMTEXT, embedding "
            + (vectors ? "VECTOR(2))" : "JSON)"));
    service.answer =
        call -> {
          List<String> input =
              call.json().path("input").valueStream().map(JsonNode::stringValue).toList();
          if (!isAuthorized(call, "/v1/embeddings", "application/json")
              || input.size() > 2048
              || input.stream().anyMatch(text -> text.isEmpty() || text.length() > 32_000)) {
            return error(400, "The maximum context length is 8192 tokens");
          }
          return ok(
              Map.of(
                  "data",
                  IntStream.range(0, input.size())
                      .map(i -> input.size() - 1 - i)
                      .mapToObj(
                          i -> Map.of("index", i, "embedding", List.of(input.get(i).length(), 0.5)))
                      .toList()));
        };
    configureRecipe("embed");
    afterword("install").ok();
    db.execute(
        "INSERT INTO products (id, description) SELECT seq, REPEAT('x', IF(seq IN (7, 150), 40000, 20 * (seq - 1))) FROM seq_1_to_200");
    run();

    awaitRows(
        "products",
        "JSON_VALUE(%s, '$[0]') = LENGTH(description)"
            .formatted(vectors ? "VEC_ToText(embedding)" : "embedding"),
        197);
    eventually(
        () ->
            assertThat(deadLetters("embed"))
                .hasSize(2)
                .allMatch(text -> text.contains("maximum context length")));
    assertThat(service.calls)
        .hasSizeLessThan(60)
        .allMatch(
            call ->
                call.body().length() <= 256 << 10
                    && call.headers().getFirst("Afterword-Attempt").equals("1"));
    db.execute("UPDATE products SET description = IF(id = 2, '', NULL) WHERE id IN (2, 3)");
    awaitRows("products", "id IN (2, 3) AND embedding IS NULL", 2);
  }

  @Test
  void aPaymentIsTakenOnceThoughItsCallRepeats() throws IOException {
    db.execute(ORDERS);
    Map<String, List<String>> bodiesByKey = new ConcurrentHashMap<>();
    service.answer =
        call -> {
          Map<String, String> form = fields(call.body());
          List<String> bodies =
              bodiesByKey.computeIfAbsent(
                  call.headers().getFirst("Idempotency-Key"), key -> new CopyOnWriteArrayList<>());
          bodies.add(call.body());
          if (!isAuthorized(call, "/v1/payment_intents", "application/x-www-form-urlencoded")
              || form.containsValue("")
              || !form.get("amount").matches("\\d+")
              || !bodies.get(0).equals(call.body())) {
            return error(400, "Invalid request");
          } else if (form.get("payment_method").equals("pm_declined")) {
            return error(402, "Your card was declined.");
          } else if (bodies.size() < 3) {
            return error(bodies.size() == 1 ? 504 : 409, "Still in progress");
          } else if (form.get("payment_method").equals("pm_slow")) {
            return new Reply(202, "{\"id\": \"pi_4\", \"status\": \"processing\"}");
          }
          return ok(
              Map.of(
                  "id",
                  "pi_" + form.get("metadata[order]"),
                  "status",
                  form.get("payment_method").equals("pm_good") ? "succeeded" : "requires_action"));
        };
    start("charge");
    db.execute(
        "INSERT INTO orders (id, cents, customer, card) VALUES (1, 1250, 'cus_1', 'pm_good'), (2, 99, 'cus_2', 'pm_declined'), (3, 5, 'cus_3', 'pm_3ds'), (4, 5, 'cus_4', 'pm_slow')");

    awaitRows("orders", "id = 1 AND payment = 'paid' AND payment_id = 'pi_1'", 1);
    awaitRows(
        "orders",
        "id = 2 AND payment = 'declined' AND payment_error LIKE '%Your card was declined.'",
        1);
    awaitRows(
        "orders",
        "id > 2 AND payment = 'declined' AND payment_error LIKE '%/status is not succeeded%'",
        2);
    assertThat(bodiesByKey).hasSize(4);
  }

  @Test
  void aPaymentThatSettlesLaterIsPaidOnlyIfItsEventSaysSo() throws Exception {
    db.execute(ORDERS);
    service.answer =
        call ->
            ok(
                Map.of(
                    "id",
                    "pi_" + fields(call.body()).get("metadata[order]"),
                    "status",
                    "processing"));
    int port = Ports.free();
    configureRecipe("charge");
    String callback =
        Readme.block("docs/webhooks.md", "hocon", "scheme = stripe")
            .replaceAll("/run/secrets/\\w+", "secret");
    write(
        Files.readString(file())
            + "\nafterword.callbacks.port = %d\nafterword.triggers.charge.webhook { %s }"
                .formatted(port, callback));
    run();
    db.execute("INSERT INTO orders (id, cents) VALUES (1, 5), (2, 5), (3, 5)");
    for (String event :
        List.of("1 processing", "1 succeeded", "2 payment_failed", "2 succeeded", "3 canceled")) {
      String body =
          JSON.writeValueAsString(
              Map.of(
                  "id",
                  "evt_1",
                  "type",
                  "payment_intent." + event.substring(2),
                  "data",
                  Map.of("object", Map.of("id", "pi_" + event.charAt(0)))));
      HttpRequest.Builder request =
          StripeEvents.signed(request(port, "/callbacks/charge/callback", ""), SECRET, body);
      assertThat(send(request.POST(HttpRequest.BodyPublishers.ofString(body))).statusCode())
          .isEqualTo(200);
    }
    awaitRows("orders", "id = 1 AND payment = 'paid' AND payment_id = 'pi_1'", 1);
    awaitRows("orders", "id > 1 AND payment = IF(id = 2, 'paid', 'declined')", 2);
  }

  @Test
  void aGeocodersQuotaErrorWaitsAndUsesNoAttempt() throws IOException {
    AtomicInteger calls = new AtomicInteger();
    service.answer =
        call -> {
          Map<String, String> query = fields(call.target().replace("/maps/api/geocode/json?", ""));
          String status =
              !call.method().equals("GET") || !SECRET.equals(query.get("key"))
                  ? "REQUEST_DENIED"
                  : calls.incrementAndGet() <= 2
                      ? "OVER_QUERY_LIMIT"
                      : Map.of("1 A&B St,Leeds", "OK", "Nowhere,Leeds", "ZERO_RESULTS")
                          .getOrDefault(query.get("address"), "INVALID_REQUEST");
          Object place = Map.of("geometry", Map.of("location", Map.of("lat", 53.8, "lng", -1.55)));
          return ok(
              Map.of(
                  "status", status, "results", status.equals("OK") ? List.of(place) : List.of()));
        };
    start("geocode");
    db.execute("INSERT INTO addresses (id, street, city) VALUES (1, '1 A&B St', 'Leeds')");
    awaitRows("addresses", "lat = 53.8 AND lon = -1.55", 1);
    assertThat(service.calls)
        .extracting(call -> call.headers().getFirst("Afterword-Attempt"))
        .containsExactly("1", "1", "1");

    db.execute("UPDATE addresses SET street = 'Nowhere'");
    awaitRows("addresses", "lat IS NULL", 1);
    db.execute("UPDATE addresses SET street = ''");
    eventually(
        () ->
            assertThat(deadLetters("geocode")).singleElement().asString().contains("reply rule 3"));
  }

  @Test
  void aSoapServiceAdds34And78() throws IOException {
    db.execute("CREATE TABLE sums (id INT PRIMARY KEY, a INT, b INT, total INT)");
    service.headers = Map.of("Content-Type", "text/xml; charset=utf-8");
    service.answer = RecipesTest::calculator;
    start("add");
    db.execute("INSERT INTO sums (id, a, b) VALUES (1, 34, 78), (2, NULL, 1)");

    awaitRows("sums", "id = 1 AND total = 112", 1);
    eventually(
        () ->
            assertThat(deadLetters("add"))
                .singleElement()
                .asString()
                .contains("intA is not a number"));
  }

  private static Reply calculator(Call call) {
    if (!call.headers().getFirst("Content-Type").startsWith("text/xml")) {
      return new Reply(415, "");
    } else if (!('"' + CALCULATOR + "Add\"").equals(call.headers().getFirst("SOAPAction"))) {
      return fault("Unknown SOAPAction");
    }
    try {
      Document request =
          DocumentBuilderFactory.newDefaultNSInstance()
              .newDocumentBuilder()
              .parse(new ByteArrayInputStream(call.body().getBytes(UTF_8)));
      if (request.getElementsByTagNameNS(ENVELOPE, "Body").getLength() != 1) {
        return fault("No body");
      }
      int sum =
          Stream.of("intA", "intB")
              .mapToInt(
                  name ->
                      Integer.parseInt(
                          request
                              .getElementsByTagNameNS(CALCULATOR, name)
                              .item(0)
                              .getTextContent()))
              .sum();
      return soap(
          200,
          "<AddResponse xmlns='%s'><AddResult>%d</AddResult></AddResponse>"
              .formatted(CALCULATOR, sum));
    } catch (NumberFormatException e) {
      return fault("intA is not a number");
    } catch (IOException | SAXException | ParserConfigurationException e) {
      return new Reply(400, "Not XML");
    }
  }

  private static Reply fault(String text) {
    return soap(
        500,
        "<s:Fault><faultcode>s:Client</faultcode><faultstring>"
            + text
            + "</faultstring></s:Fault>");
  }

  private static Reply soap(int status, String body) {
    return new Reply(
        status,
        "<?xml version='1.0' encoding='utf-8'?><s:Envelope xmlns:s='%s'><s:Body>%s</s:Body></s:Envelope>"
            .formatted(ENVELOPE, body));
  }

  private void start(String trigger) throws IOException {
    configureRecipe(trigger);
    run();
  }

  /** Only the addresses, the secrets' folder and the backoff differ from the page. */
  private void configureRecipe(String trigger) throws IOException {
    String recipe = Readme.block("docs/recipes.md", "hocon", "triggers." + trigger);
    assertThat(recipe.lines()).hasSizeLessThanOrEqualTo(25);
    Files.writeString(folder.resolve("secret"), SECRET + "\n");
    write(
        recipe
                .replaceAll("https://\\w+\\.example\\.com", service.url())
                .replaceAll("/run/secrets/\\w+", "secret")
            + "afterword.database { url = \"%s\", user = root }\n".formatted(url())
            + "afterword.triggers.%s.retry { min-backoff = 10ms, max-backoff = 20ms }"
                .formatted(trigger));
  }

  private static boolean isAuthorized(Call call, String path, String type) {
    return call.method().equals("POST")
        && call.target().equals(path)
        && type.equals(call.headers().getFirst("Content-Type"))
        && ("Bearer " + SECRET).equals(call.headers().getFirst("Authorization"));
  }

  private static Map<String, String> fields(String form) {
    return Stream.of(form.split("&"))
        .map(field -> field.split("=", 2))
        .collect(
            toMap(
                field -> URLDecoder.decode(field[0], UTF_8),
                field -> URLDecoder.decode(field[1], UTF_8)));
  }

  private static Reply ok(Object body) {
    return new Reply(200, JSON.writeValueAsString(body));
  }

  private static Reply error(int status, String message) {
    return new Reply(status, JSON.writeValueAsString(Map.of("error", Map.of("message", message))));
  }
}
