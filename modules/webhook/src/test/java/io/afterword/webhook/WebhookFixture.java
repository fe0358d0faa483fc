package io.afterword.webhook;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;

/** Real HTTP servers on the loopback address, and short ways to call them. */
abstract class WebhookFixture {
  static final Vertx VERTX = Vertx.vertx();

  final List<Seen> seen = Collections.synchronizedList(new ArrayList<>());
  private final List<AutoCloseable> resources = new ArrayList<>();

  /** A request as the server read it. */
  record Seen(HttpServerRequest request, MultiMap headers, String uri, String body) {
    void reply(int status, String text) {
      request.response().setStatusCode(status).end(text);
    }
  }

  @AfterEach
  void closeResources() throws Exception {
    Collections.reverse(resources);
    for (AutoCloseable resource : resources) {
      resource.close();
    }
  }

  <T extends AutoCloseable> T closing(T resource) {
    resources.add(resource);
    return resource;
  }

  /** Starts a server and returns its origin. */
  String serve(HttpServerOptions options, Consumer<Seen> service) {
    HttpServer server =
        VERTX
            .createHttpServer(options.setAcceptBacklog(4096))
            .requestHandler(
                request ->
                    request
                        .body()
                        .onSuccess(
                            body -> {
                              Seen one =
                                  new Seen(
                                      request, request.headers(), request.uri(), body.toString());
                              seen.add(one);
                              service.accept(one);
                            }))
            .listen(0, "127.0.0.1")
            .await();
    closing(() -> server.close().await());
    return (options.isSsl() ? "https://localhost:" : "http://127.0.0.1:") + server.actualPort();
  }

  String serve(Consumer<Seen> service) {
    return serve(new HttpServerOptions(), service);
  }

  String answering(int status, String body) {
    return serve(request -> request.reply(status, body));
  }

  Seen last() {
    return seen.get(seen.size() - 1);
  }

  Outcome call(WebhookBuilder builder, Object... columns) {
    return call(closing(builder.build()), columns);
  }

  static Outcome call(Webhook webhook, Object... columns) {
    return webhook.handle(insert(columns)).join();
  }

  static Change<Row> insert(Object... columns) {
    return Change.builder(Operation.INSERT, row(columns)).build();
  }

  static Row row(Object... namesAndValues) {
    Map<String, Object> values = new LinkedHashMap<>();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      values.put((String) namesAndValues[i], namesAndValues[i + 1]);
    }
    return Row.of(values);
  }

  static void assertFails(Outcome outcome, String... parts) {
    assertThat(outcome).isInstanceOf(Outcome.Fail.class);
    assertThat(outcome.summary()).contains(parts);
  }

  static void assertUnavailable(Outcome outcome, String... parts) {
    assertThat(outcome).isInstanceOf(Outcome.Unavailable.class);
    assertThat(outcome.summary()).contains(parts);
  }

  static void await(Callable<Boolean> condition) {
    Awaitility.await()
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(60))
        .until(condition);
  }

  /** Text made of what tends to break out of URLs, headers, JSON and SQL. */
  static String awkwardText(Random random) {
    String[] pieces = {
      "\"", "'", "\\", "\r\n", "\0", "/", "..", "?", "&", "=", "#", "%", "%2F", "+", " ", "@", ":",
      "{{id}}", "$1", "é", "😀", "\u2028", "x", "--", ";"
    };
    return random
        .ints(random.nextInt(12), 0, pieces.length)
        .mapToObj(i -> pieces[i])
        .collect(joining("", "a", "z"));
  }
}
