package io.afterword.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** A web service on loopback that keeps its requests. */
final class Service implements AutoCloseable {
  record Call(String method, String target, com.sun.net.httpserver.Headers headers, String body) {
    JsonNode json() {
      return ServerCase.JSON.readTree(body);
    }
  }

  record Reply(int status, String body) {}

  final List<Call> calls = new CopyOnWriteArrayList<>();
  volatile Function<Call, Reply> answer = call -> new Reply(200, "{}");

  volatile Map<String, String> headers = Map.of();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;

  Service() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 500);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.setExecutor(threads);
    server.createContext("/", this::serve);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  void replies(int status, String body) {
    answer = call -> new Reply(status, body);
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Call call =
          new Call(
              exchange.getRequestMethod(),
              exchange.getRequestURI().toString(),
              exchange.getRequestHeaders(),
              new String(exchange.getRequestBody().readAllBytes(), UTF_8));
      calls.add(call);
      Reply reply = answer.apply(call);
      byte[] body = reply.body().getBytes(UTF_8);
      headers.forEach(exchange.getResponseHeaders()::set);
      exchange.sendResponseHeaders(reply.status(), body.length);
      exchange.getResponseBody().write(body);
    }
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
