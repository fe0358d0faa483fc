package io.afterword.webhook;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.Context;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/**
 * Reads the listener's requests, all on one event loop. A client that is slow holds no thread. It
 * has 30 s for a request, and when connections or memory run short, the longest waiting one is
 * dropped.
 */
final class CallbackConnections {
  static final int MAX_CONNECTIONS = 1_000;
  private static final long MAX_BUFFERED_BYTES = 16 << 20;
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

  private final CallbackRouter router;
  private final Executor workers;
  private final int maxBodyBytes;

  /** The connections that we are waiting for, the longest waiting first. */
  private final Map<HttpConnection, Wait> waiting = new LinkedHashMap<>();

  private long bufferedBytes;

  private static final class Wait {
    private final long since = System.nanoTime();
    private final Buffer body = Buffer.buffer();
  }

  CallbackConnections(CallbackRouter router, Executor workers, int maxBodyBytes) {
    this.router = router;
    this.workers = workers;
    this.maxBodyBytes = maxBodyBytes;
  }

  void opened(HttpConnection connection) {
    connection
        .exceptionHandler(clientsAffair -> {})
        .closeHandler(closed -> stopWaiting(connection));
    startWaiting(connection);
  }

  /** Drops the connections that are overdue or in the way. */
  void dropSlowest() {
    while (!waiting.isEmpty()) {
      Map.Entry<HttpConnection, Wait> oldest = waiting.entrySet().iterator().next();
      if (waiting.size() <= MAX_CONNECTIONS
          && bufferedBytes <= MAX_BUFFERED_BYTES
          && System.nanoTime() - oldest.getValue().since < PATIENCE_NANOS) {
        return;
      }
      HttpConnection connection = oldest.getKey();
      stopWaiting(connection);
      connection.close();
    }
  }

  void read(HttpServerRequest request) {
    request.exceptionHandler(clientsAffair -> {});
    CallbackRouter.Target target = router.target(String.valueOf(request.path())).orElse(null);
    Wait wait = waiting.get(request.connection());
    if (wait == null) {
      refuse(request, CallbackRouter.UNAVAILABLE);
    } else if (target == null) {
      refuse(request, CallbackRouter.UNKNOWN);
    } else if (!request.method().equals(HttpMethod.POST)
        && !request.method().equals(HttpMethod.PUT)) {
      request.response().putHeader("allow", "POST, PUT");
      refuse(request, new CallbackRouter.Answer(405, "expected POST or PUT"));
    } else if (Long.parseLong(requireNonNullElse(request.getHeader("content-length"), "0"))
        > maxBodyBytes) {
      refuse(request, router.refuseSize(target));
    } else {
      request
          .handler(chunk -> append(request, target, wait, chunk))
          .endHandler(end -> deliver(request, target, wait));
    }
  }

  private boolean isCurrent(HttpServerRequest request, Wait wait) {
    return !request.response().ended() && waiting.get(request.connection()) == wait;
  }

  private void append(
      HttpServerRequest request, CallbackRouter.Target target, Wait wait, Buffer chunk) {
    if (!isCurrent(request, wait)) {
      return;
    } else if (chunk.length() > maxBodyBytes - wait.body.length()) {
      refuse(request, router.refuseSize(target));
      return;
    }
    wait.body.appendBuffer(chunk);
    bufferedBytes += chunk.length();
    dropSlowest();
  }

  private void deliver(HttpServerRequest request, CallbackRouter.Target target, Wait wait) {
    if (!isCurrent(request, wait)) {
      return;
    }
    stopWaiting(request.connection());
    Context loop = Vertx.currentContext();
    MultiMap headers = request.headers();
    try {
      workers.execute(
          () -> {
            CallbackRouter.Answer answer = router.deliver(target, headers, wait.body.getBytes());
            loop.runOnContext(now -> answer(request, answer));
          });
    } catch (RejectedExecutionException busy) {
      answer(request, CallbackRouter.UNAVAILABLE);
    }
  }

  /** The rest of the body is not kept, and the connection closes after it or when it is overdue. */
  private static void refuse(HttpServerRequest request, CallbackRouter.Answer answer) {
    request.response().putHeader("connection", "close");
    request.handler(dropped -> {}).endHandler(end -> request.connection().close());
    send(request, answer);
  }

  private void answer(HttpServerRequest request, CallbackRouter.Answer answer) {
    if (!request.response().closed()) {
      startWaiting(request.connection());
      send(request, answer);
    }
  }

  private static void send(HttpServerRequest request, CallbackRouter.Answer answer) {
    request
        .response()
        .setStatusCode(answer.status())
        .putHeader("content-type", "text/plain; charset=utf-8")
        .end(answer.text() + "\n");
  }

  private void startWaiting(HttpConnection connection) {
    waiting.put(connection, new Wait());
    dropSlowest();
  }

  private void stopWaiting(HttpConnection connection) {
    Wait wait = waiting.remove(connection);
    bufferedBytes -= wait == null ? 0 : wait.body.length();
  }
}
