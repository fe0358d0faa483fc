package io.afterword.webhook;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpClosedException;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.ProxyOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** One request and its reply. All but {@link #start} and {@link #abort} run on the event loop. */
final class Exchange {
  /** A reused connection that ends later than this was probably dropped during the work. */
  private static final long STALE_WITHIN_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final Transport.Lane lane;
  private final Request request;
  private final int maxReplyBytes;
  private final Caller caller;
  private final @Nullable ProxyOptions proxy;
  private final ReplyBuffer body = new ReplyBuffer();
  private final CompletableFuture<Reply> reply = new CompletableFuture<>();
  private volatile @Nullable HttpClientRequest open;

  Exchange(
      Transport.Lane lane,
      Request request,
      Caller caller,
      @Nullable ProxyOptions proxy,
      int maxReplyBytes) {
    this.proxy = proxy;
    this.caller = caller;
    this.lane = lane;
    this.request = request;
    this.maxReplyBytes = maxReplyBytes;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // the callback only passes a cancellation on
  CompletableFuture<Reply> start() {
    caller
        .result()
        .whenComplete(
            (result, failure) -> {
              if (!reply.isDone()) {
                abort(new CancellationException());
              }
            });
    lane.context().runOnContext(now -> connect(lane.pooled()));
    return reply;
  }

  void abort(Exception reason) {
    if (fail(reason)) {
      lane.context().runOnContext(now -> hangUp());
    }
  }

  private void connect(HttpClient client) {
    if (reply.isDone()) {
      return;
    }
    Url url = request.url();
    try {
      client
          .request(
              new RequestOptions()
                  .setMethod(HttpMethod.valueOf(request.method()))
                  .setSsl(url.tls())
                  .setHost(url.host())
                  .setPort(url.port())
                  .setURI(request.target())
                  .setProxyOptions(proxy)
                  .setFollowRedirects(false))
          .map(this::send)
          .onFailure(this::unreachable);
    } catch (RuntimeException e) {
      unreachable(e);
    }
  }

  private HttpClientRequest send(HttpClientRequest out) {
    open = out;
    out.exceptionHandler(alsoFailsTheResponse -> {});
    if (reply.isDone()) {
      hangUp();
      return out;
    }
    boolean reused = !lane.used().add(out.connection());
    if (!reused) {
      ReplyDecoder.install(out.connection());
    }
    long sentAt = System.nanoTime();
    MultiMap headers = out.headers();
    headers.set("user-agent", "Afterword");
    headers.set("accept", "application/json, */*;q=0.5");
    headers.set("accept-encoding", "gzip");
    request.headers().forEach(headers::set);
    // Servers want a POST's length even when it is zero, and a GET's not at all.
    boolean bare =
        request.body().length == 0 && !Request.METHODS_WITH_BODY.contains(request.method());
    (bare ? out.send() : out.send(Buffer.buffer(request.body())))
        .onSuccess(this::receive)
        .onFailure(
            cause -> {
              if (reused && dropped(cause) && System.nanoTime() - sentAt < STALE_WITHIN_NANOS) {
                // Its neighbours in the pool may be stale too. A new one also ends the repeating.
                connect(lane.unpooled());
              } else {
                broken(cause);
              }
            });
    return out;
  }

  private void receive(HttpClientResponse response) {
    response.exceptionHandler(
        cause -> {
          // The connection may close, or serve another call, while a whole reply waits for room.
          if (open != null) {
            broken(cause);
          }
        });
    if (response.statusCode() < 200) {
      response.request().connection().close();
      fail(
          new IOException(
              request.url() + " sent HTTP " + response.statusCode() + " in place of an answer"));
      return;
    }
    response.handler(
        chunk -> {
          if (reply.isDone()) {
            return;
          }
          if (chunk.length() > maxReplyBytes - body.size()) {
            succeed(response, null);
            hangUp();
            return;
          }
          try {
            body.append(chunk.getBytes());
          } catch (IOException e) {
            noRoom(e);
          }
        });
    response.endHandler(
        end -> {
          open = null;
          if (body.size() <= ReplyBuffer.FREE_BYTES || reply.isDone()) {
            deliver(response);
          } else {
            Executor loop = task -> lane.context().runOnContext(now -> task.run());
            caller.memory().whenRoom(body.size(), loop, () -> deliver(response));
          }
        });
  }

  private void deliver(HttpClientResponse response) {
    try {
      if (!reply.isDone()) {
        succeed(response, body.bytes());
      }
    } catch (IOException e) {
      noRoom(e);
    }
  }

  private void noRoom(IOException cause) {
    abort(new IOException("The reply fits neither into memory nor into java.io.tmpdir", cause));
  }

  private void succeed(HttpClientResponse response, byte @Nullable [] bytes) {
    lane.calls().remove(this);
    body.close();
    reply.complete(new Reply(response.statusCode(), response.headers(), bytes, maxReplyBytes));
  }

  private boolean fail(Exception reason) {
    lane.calls().remove(this);
    boolean first = reply.completeExceptionally(reason);
    body.close();
    return first;
  }

  private void hangUp() {
    HttpClientRequest out = open;
    if (out != null) {
      out.reset();
    }
  }

  /** Nothing was sent, so the cause's text cannot hold any of the request. */
  private void unreachable(Throwable cause) {
    String reason =
        cause instanceof SSLException && cause.getCause() != null
            ? "TLS failed: " + cause.getCause().getMessage()
            : requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
    fail(
        EarlyOutcome.unavailable(
            "Could not connect to %s: %.200s".formatted(request.url(), reason), Duration.ZERO));
  }

  private void broken(Throwable cause) {
    String what =
        dropped(cause)
            ? " closed the connection before its reply was complete"
            : " sent an unreadable reply (" + cause.getClass().getSimpleName() + ")";
    abort(new IOException(request.url() + what));
  }

  private static boolean dropped(Throwable cause) {
    return cause instanceof HttpClosedException || cause instanceof IOException;
  }
}
