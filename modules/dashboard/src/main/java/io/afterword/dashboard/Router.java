package io.afterword.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toMap;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.afterword.core.AfterwordException;
import io.afterword.core.Health;
import io.afterword.core.operations.NotFoundException;
import io.afterword.core.spi.shared.Texts;
import io.afterword.core.spi.shared.Threads;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks each request, finds who answers it, and turns errors into statuses. */
final class Router implements HttpHandler, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Router.class);
  private static final int WAIT_SECONDS = WebServer.REQUEST_SECONDS - 10;

  /** So that visitors cannot take the engine's connections. */
  private static final int CONNECTIONS = 2;

  private final Guard guard;
  private final Api api;
  private final Map<String, Route> routes;
  private final Supplier<String> scrape;
  private final ThreadPoolExecutor database =
      new ThreadPoolExecutor(
          CONNECTIONS,
          CONNECTIONS,
          0,
          SECONDS,
          new ArrayBlockingQueue<>(100),
          Threads.named("dashboard"));

  Router(Guard guard, Api api, Supplier<String> scrape) {
    this.guard = guard;
    this.api = api;
    this.routes = api.routes().stream().collect(toMap(Route::path, route -> route));
    this.scrape = scrape;
  }

  @Override
  public void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Reply reply;
      try {
        reply = answer(exchange);
      } catch (RuntimeException e) {
        reply = failure(e);
      }
      reply.send(exchange);
    }
  }

  @Override
  public void close() {
    database.getQueue().clear();
    database.shutdown();
  }

  private Reply answer(HttpExchange exchange) throws IOException {
    guard.checkSite(exchange);
    String path = exchange.getRequestURI().getRawPath();
    Route route = routes.get(path);
    if (route != null) {
      return call(route, exchange);
    }
    Reply reply =
        switch (path) {
          case "/health" -> health(api.checkup().overall(), exchange);
          case "/health/live" -> health(api.checkup().live(), exchange);
          case "/health/ready" -> health(api.checkup().ready(), exchange);
          case "/metrics" -> metrics(exchange);
          default -> Assets.find(path).orElseThrow(() -> new Refusal(404, "There is no such path"));
        };
    requireMethod(exchange, "GET", "HEAD");
    return reply;
  }

  private Reply call(Route route, HttpExchange exchange) throws IOException {
    requireToken(exchange);
    boolean change = route.kind() == Route.Kind.CHANGE;
    requireMethod(exchange, change ? "POST" : "GET");
    if (change && !api.permissions().change()) {
      throw new Refusal(403, "This dashboard is read-only");
    }
    Request request = new Request(exchange, route.parameters());
    return route.kind() == Route.Kind.RECALL
        ? Reply.json(200, route.answer().apply(request))
        : withDatabase(() -> Reply.json(200, route.answer().apply(request)));
  }

  private Reply withDatabase(Callable<Reply> work) throws IOException {
    Future<Reply> future = database.submit(work);
    try {
      return future.get(WAIT_SECONDS, SECONDS);
    } catch (ExecutionException e) {
      return failure(requireNonNullElse(e.getCause(), e));
    } catch (TimeoutException e) {
      throw new Refusal(
          504,
          "The database has not answered in "
              + WAIT_SECONDS
              + " s; a change may still take effect");
    } catch (InterruptedException e) {
      throw new InterruptedIOException("The request was given up");
    } finally {
      future.cancel(false);
    }
  }

  /** A probe needs no token; the reasons do. */
  private Reply health(Health health, HttpExchange exchange) {
    String status = health.isHealthy() ? "up" : "down";
    return Reply.json(
        health.isHealthy() ? 200 : 503,
        guard.isTrusted(exchange)
            ? new Report(status, health.problems(), health.warnings(), health.standingBy())
            : Map.of("status", status));
  }

  record Report(
      String status, List<String> problems, List<String> warnings, List<String> standingBy) {}

  private Reply metrics(HttpExchange exchange) {
    requireToken(exchange);
    return new Reply(200, "text/plain; version=0.0.4; charset=utf-8", scrape.get().getBytes(UTF_8));
  }

  private void requireToken(HttpExchange exchange) {
    if (!guard.isTrusted(exchange)) {
      exchange.getResponseHeaders().set("WWW-Authenticate", "Bearer");
      throw new Refusal(401, "Authorization: expected Bearer and the dashboard's token");
    }
  }

  private static void requireMethod(HttpExchange exchange, String... methods) {
    if (!List.of(methods).contains(exchange.getRequestMethod())) {
      exchange.getResponseHeaders().set("Allow", String.join(", ", methods));
      throw new Refusal(405, "Method: expected " + methods[0] + ", found another");
    }
  }

  private static Reply failure(Throwable error) {
    int status;
    String message = String.valueOf(error.getMessage());
    if (error instanceof Refusal refusal) {
      status = refusal.status;
    } else if (error instanceof NotFoundException) {
      status = 404;
    } else if (error instanceof IllegalArgumentException) {
      status = 400;
    } else if (error instanceof AfterwordException) {
      status = Texts.causes(error).stream().anyMatch(SQLException.class::isInstance) ? 503 : 409;
    } else if (error instanceof RejectedExecutionException) {
      status = 503;
      message = "Too many requests are waiting for the database; try again";
    } else {
      LOG.error("A dashboard request failed", error);
      status = 500;
      message = "The request failed; the server's log has the cause";
    }
    return Reply.json(status, Map.of("error", message));
  }
}
