package io.afterword.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A database, a service, a folder, and the command line in this JVM. */
abstract class ServerCase {
  static final JsonMapper JSON = JsonMapper.builder().build();
  static final String ADDRESSES =
      """
      CREATE TABLE addresses (id BIGINT PRIMARY KEY AUTO_INCREMENT, street VARCHAR(100),
        city VARCHAR(100), country CHAR(2), note VARCHAR(100), lat DOUBLE, lon DOUBLE,
        state VARCHAR(10), problem VARCHAR(20))""";
  static final String LOCATION = "{\"location\": {\"lat\": 53.8, \"lon\": -1.55}}";

  private static final HttpClient HTTP = HttpClient.newHttpClient();

  record Result(int code, String out, String err) {
    String ok() {
      assertThat(code).as(err).isZero();
      return out;
    }

    String refused(int expected) {
      assertThat(code).as(out + err).isEqualTo(expected);
      assertThat(err).doesNotContain("\tat ", "Exception");
      return err;
    }
  }

  @TempDir Path folder;
  final TestDatabase db = MariaDbServer.shared().newDatabase();
  final Service service = new Service();
  final Map<String, String> environment = new HashMap<>();
  String input = "";

  private final Deque<Runnable> running = new ArrayDeque<>();

  @BeforeEach
  void prepare() {
    db.execute(ADDRESSES);
    service.replies(200, LOCATION);
    environment.put("AFTERWORD_CONFIG", file().toString());
    environment.put("SERVICE", service.url());
  }

  @AfterEach
  void cleanUp() {
    stop();
    service.close();
    db.close();
  }

  Path file() {
    return folder.resolve("shop.conf");
  }

  /** As a user writes it, with no options. */
  String url() {
    return "jdbc:mariadb://127.0.0.1:" + MariaDbServer.shared().port() + "/" + db.name();
  }

  /** Writes a file whose third line starts with this text. */
  void configure(String blocks) {
    write("afterword {\ndatabase { url = \"%s\", user = root }\n%s\n}".formatted(url(), blocks));
  }

  /** The geocoder, with more keys for its trigger, from line 5. */
  void geocoder(String more) {
    configure(
        """
        triggers.geocode { table = addresses, watch = [street, city]
          webhook { url = ${SERVICE}/find, write-back { lat = /location/lat, lon = /location/lon } }
          %s
        }"""
            .formatted(more));
  }

  void write(String text) {
    try {
      Files.writeString(file(), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Result afterword(String... arguments) {
    return execute(stop -> {}, arguments);
  }

  JsonNode json(String... arguments) {
    String[] all = Arrays.copyOf(arguments, arguments.length + 1);
    all[arguments.length] = "--json";
    return JSON.readTree(afterword(all).ok());
  }

  /** Starts {@code run}, and returns once it is capturing. */
  void run() {
    CompletableFuture<Runnable> started = new CompletableFuture<>();
    new Thread(
            () ->
                started.completeExceptionally(
                    new AssertionError(execute(started::complete, "run"))))
        .start();
    running.push(started.join());
  }

  void stop() {
    while (!running.isEmpty()) {
      running.pop().run();
    }
  }

  void insert(int rows) {
    db.execute(
        "INSERT INTO addresses (street, city) SELECT CONCAT(seq, ' Main St'), 'Leeds' FROM seq_1_to_"
            + rows);
  }

  void awaitRows(String table, String condition, long count) {
    eventually(
        () ->
            assertThat(db.number("SELECT COUNT(*) FROM " + table + " WHERE " + condition))
                .as(
                    () ->
                        condition + " with runs " + db.rows("SELECT * FROM afterword_run LIMIT 5"))
                .isEqualTo(count));
  }

  /** Each of a trigger's dead letters, as JSON. */
  List<String> deadLetters(String trigger) {
    return json("dead-letters", "list", trigger).valueStream().map(JsonNode::toString).toList();
  }

  static void eventually(org.awaitility.core.ThrowingRunnable assertion) {
    await()
        .atMost(Duration.ofSeconds(40))
        .pollInterval(Duration.ofMillis(25))
        .untilAsserted(assertion);
  }

  static HttpRequest.Builder request(int port, String path, String token) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
            .header("Content-Type", "application/json");
    return token.isEmpty() ? request : request.header("Authorization", "Bearer " + token);
  }

  static HttpResponse<String> get(int port, String path, String token) {
    return send(request(port, path, token));
  }

  static HttpResponse<String> send(HttpRequest.Builder request) {
    return HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
  }

  private Result execute(Consumer<Runnable> onStop, String... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Terminal terminal =
        new Terminal(
            new BufferedReader(new StringReader(input)),
            new PrintWriter(out),
            new PrintWriter(err),
            Map.copyOf(environment),
            false,
            onStop);
    int code = Cli.execute(terminal, arguments);
    return new Result(code, out.toString(), err.toString());
  }
}
