package io.afterword.webhook;

import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.internal.VertxInternal;
import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.TrustOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One webhook's connections. Nothing starts before the first call.
 *
 * <p>Vert.x looks through a whole pool to find a free connection, so there are many small pools,
 * here called lanes, and more are added as needed. A call takes the first lane with room, which
 * keeps few connections open and warm when traffic is light.
 */
final class Transport implements AutoCloseable {
  private static final int CALLS_PER_LANE = 128;
  private static final int CONNECT_TIMEOUT_MILLIS = 10_000;

  private final HttpClientOptions options;
  private final @Nullable Supplier<ProxyOptions> proxy;
  private final int maxReplyBytes;
  private final List<Lane> lanes = new ArrayList<>();
  private @Nullable Vertx vertx;
  private boolean closed;

  Transport(
      @Nullable TrustOptions trust, @Nullable Supplier<ProxyOptions> proxy, int maxReplyBytes) {
    this.proxy = proxy;
    this.maxReplyBytes = maxReplyBytes;
    options =
        new HttpClientOptions()
            .setConnectTimeout(CONNECT_TIMEOUT_MILLIS)
            .setDecompressionSupported(true)
            .setTrustOptions(trust);
  }

  boolean proxied() {
    return proxy != null;
  }

  CompletableFuture<Reply> send(Request request, Caller caller) {
    ProxyOptions via;
    try {
      via = proxy == null ? null : proxy.get();
    } catch (EarlyOutcome noPassword) {
      return CompletableFuture.failedFuture(noPassword);
    }
    Lane lane;
    Exchange exchange;
    synchronized (this) {
      if (closed) {
        return CompletableFuture.failedFuture(closing());
      }
      lane = laneWithRoom();
      exchange = new Exchange(lane, request, caller, via, maxReplyBytes);
      lane.calls().add(exchange);
    }
    return exchange.start();
  }

  @Override
  public void close() {
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
    }
    List<io.vertx.core.Future<Void>> closings = new ArrayList<>();
    for (Lane lane : lanes) {
      lane.calls().forEach(exchange -> exchange.abort(closing()));
      closings.add(lane.pooled().close());
      closings.add(lane.unpooled().close());
    }
    if (!lanes.isEmpty()) {
      io.vertx.core.Future.join(closings).onComplete(ended -> EventLoops.release());
    }
  }

  private Lane laneWithRoom() {
    for (Lane lane : lanes) {
      if (lane.calls().size() < CALLS_PER_LANE) {
        return lane;
      }
    }
    if (vertx == null) {
      vertx = EventLoops.acquire();
    }
    Lane lane =
        new Lane(
            ((VertxInternal) vertx).createEventLoopContext(),
            client(vertx, true),
            client(vertx, false),
            ConcurrentHashMap.newKeySet(),
            Collections.newSetFromMap(new WeakHashMap<>()));
    lanes.add(lane);
    return lane;
  }

  private HttpClient client(Vertx vertx, boolean keepAlive) {
    return vertx
        .httpClientBuilder()
        .with(new HttpClientOptions(options).setKeepAlive(keepAlive))
        // With room to spare, since an aborted call's connection may still be opening.
        .with(new PoolOptions().setHttp1MaxSize(CALLS_PER_LANE * 8))
        // The exchange reports these. Unhandled, Vert.x would log them with the server's text.
        .withConnectHandler(connection -> connection.exceptionHandler(reported -> {}))
        .build();
  }

  private static EarlyOutcome closing() {
    return EarlyOutcome.unavailable("The webhook was closed", Duration.ZERO);
  }

  /**
   * A pool and the event loop that serves it.
   *
   * @param used the connections that have carried a request; touched on the event loop alone
   */
  record Lane(
      Context context,
      HttpClient pooled,
      HttpClient unpooled,
      Set<Exchange> calls,
      Set<HttpConnection> used) {}
}
