package io.afterword.webhook;

import io.afterword.core.operations.Callbacks;
import io.afterword.core.spi.shared.Threads;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.internal.VertxInternal;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * An HTTP server that takes the callbacks of webhooks, and serves nothing else. It answers 200 only
 * once a callback is committed. Put a proxy for TLS in front of it.
 *
 * <pre>{@code
 * CallbackListener.builder().port(8559).serve("checkout", webhook).start(engine.operations().callbacks());
 * }</pre>
 */
public final class CallbackListener implements AutoCloseable {
  /** Each uses one database connection while it stores a callback. */
  public static final int THREADS = 4;

  private static final int MAX_QUEUED_BYTES = 32 << 20;
  private static final int CLOSE_SECONDS = 10;

  private final ExecutorService workers;
  private final HttpServer server;
  private final Vertx vertx = EventLoops.acquire();
  private final long timer;
  private boolean closed;

  private CallbackListener(Builder settings, Callbacks callbacks) {
    int queue =
        Math.min(CallbackConnections.MAX_CONNECTIONS, MAX_QUEUED_BYTES / settings.maxBodyBytes);
    workers =
        new ThreadPoolExecutor(
            THREADS,
            THREADS,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(queue),
            Threads.named("callback"));
    CallbackConnections connections =
        new CallbackConnections(
            new CallbackRouter(callbacks, settings.webhooks, settings.formerNames),
            workers,
            settings.maxBodyBytes);
    Context loop = ((VertxInternal) vertx).createEventLoopContext();
    server =
        vertx
            .createHttpServer(
                new HttpServerOptions()
                    .setHttp2ClearTextEnabled(false)
                    .setHandle100ContinueAutomatically(true)
                    .setAcceptBacklog(CallbackConnections.MAX_CONNECTIONS))
            .connectionHandler(connections::opened)
            .exceptionHandler(clientsAffair -> {})
            .requestHandler(connections::read);
    timer = vertx.setPeriodic(1_000, tick -> loop.runOnContext(now -> connections.dropSlowest()));
    CompletableFuture<HttpServer> listening = new CompletableFuture<>();
    loop.runOnContext(
        now ->
            server
                .listen(settings.port, settings.host)
                .onComplete(listening::complete, listening::completeExceptionally));
    try {
      listening.join();
    } catch (CompletionException e) {
      close();
      throw new InvalidSettingException(
          "port",
          "cannot listen on %s:%d; the port is taken, or the host is not an address of this machine"
              .formatted(settings.host, settings.port));
    }
  }

  public static Builder builder() {
    return new Builder();
  }

  public int port() {
    return server.actualPort();
  }

  /** Lets the callbacks that are being stored finish. A sender that gets no answer sends again. */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    workers.shutdown();
    try {
      workers.awaitTermination(CLOSE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    vertx.cancelTimer(timer);
    server.close().otherwiseEmpty().toCompletionStage().toCompletableFuture().join();
    EventLoops.release();
  }

  /** A setting that cannot work throws {@link InvalidSettingException}. */
  public static final class Builder {
    private final Map<String, Webhook> webhooks = new HashMap<>();
    private final Map<String, String> formerNames = new HashMap<>();
    private String host = "127.0.0.1";
    private int port = 8559;
    private int maxBodyBytes = Callbacks.MAX_BYTES;

    private Builder() {}

    /** 127.0.0.1 by default. */
    public Builder host(String host) {
      this.host = Credentials.required("host", host);
      return this;
    }

    /** 8559 by default; 0 picks a free one. */
    public Builder port(int port) {
      if (port < 0 || port > 65_535) {
        throw new InvalidSettingException("port", "expected 0 to 65535, found " + port);
      }
      this.port = port;
      return this;
    }

    /** 256 KiB by default, which is also the most. */
    public Builder maxBodySize(long bytes) {
      if (bytes < 1 || bytes > Callbacks.MAX_BYTES) {
        throw new InvalidSettingException(
            "max-body-size",
            "expected 1 byte to %d KiB, found %d bytes"
                .formatted(Callbacks.MAX_BYTES >> 10, bytes));
      }
      maxBodyBytes = (int) bytes;
      return this;
    }

    /** Takes the callbacks of the trigger that has this name and this handler. */
    public Builder serve(String trigger, Webhook webhook) {
      webhooks.put(trigger, webhook);
      return this;
    }

    /**
     * The same for a trigger that was renamed, and whose old URLs services may still call. An empty
     * former name stands for none.
     */
    public Builder serve(String trigger, String formerly, Webhook webhook) {
      formerNames.put(trigger, formerly);
      return serve(trigger, webhook);
    }

    public CallbackListener start(Callbacks callbacks) {
      return new CallbackListener(this, callbacks);
    }
  }
}
