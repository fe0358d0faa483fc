package io.afterword.bench;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.json.JsonObject;
import java.util.Collections;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.function.LongUnaryOperator;

/** An {@link Adder} behind HTTP on loopback, and the client that every contender calls it with. */
final class SumService implements AutoCloseable {
  private static final String SOAP_REPLY =
      """
      <?xml version="1.0" encoding="utf-8"?>
      <soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/"><soap:Body>
      <AddResponse xmlns="http://tempuri.org/"><AddResult>TOTAL</AddResult></AddResponse>
      </soap:Body></soap:Envelope>""";
  private static final int POOL_SIZE = 32;
  private static final int WARM_UP_WAVES = 6;

  private final Vertx vertx = eventLoop();
  private final int port;

  /** Serves the body that a webhook sends, and waits as many milliseconds as the row's id says. */
  SumService(Adder adder, LongUnaryOperator delay) {
    port =
        vertx
            .createHttpServer(new HttpServerOptions().setAcceptBacklog(8_192))
            .requestHandler(
                request -> request.body().onSuccess(body -> answer(request, body, adder, delay)))
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
  }

  int port() {
    return port;
  }

  /**
   * A client whose connections are open and whose code is compiled. Getting there takes seconds,
   * and says nothing about the contender that uses it.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  static Adder warmClient(int port, int inFlight) throws InterruptedException {
    Adder client = client(port, inFlight);
    Semaphore free = new Semaphore(inFlight);
    for (int i = 0; i < WARM_UP_WAVES * inFlight; i++) {
      free.acquire();
      client.add(0, i, i).whenComplete((total, error) -> free.release());
    }
    free.acquire(inFlight);
    return client;
  }

  /**
   * HTTP/1.1 with a kept connection for each call in flight; one call more fails. Vert.x searches a
   * whole pool for a free connection, so the connections are spread over small pools.
   */
  private static Adder client(int port, int inFlight) {
    Vertx vertx = eventLoop();
    Context loop = vertx.getOrCreateContext();
    Deque<HttpClient> places = new ConcurrentLinkedDeque<>();
    while (places.size() < inFlight) {
      HttpClient pool = vertx.createHttpClient(new PoolOptions().setHttp1MaxSize(POOL_SIZE));
      places.addAll(Collections.nCopies(Math.min(POOL_SIZE, inFlight - places.size()), pool));
    }
    return (id, a, b) -> {
      HttpClient pool = requireNonNull(places.poll(), "Too many calls in flight");
      String body = "{\"new\":{\"id\":" + id + ",\"a\":" + a + ",\"b\":" + b + "}}";
      CompletableFuture<Long> total = new CompletableFuture<>();
      loop.runOnContext(
          now ->
              pool.request(HttpMethod.POST, port, "127.0.0.1", "/")
                  .compose(request -> request.send(body).compose(HttpClientResponse::body))
                  .map(reply -> reply.toJsonObject().getLong("total"))
                  .andThen(ended -> places.push(pool))
                  .onComplete(total::complete, total::completeExceptionally));
      return total;
    };
  }

  @Override
  public void close() {
    vertx.close().await();
  }

  private void answer(
      HttpServerRequest request, Buffer body, Adder adder, LongUnaryOperator delay) {
    JsonObject row = body.toJsonObject().getJsonObject("new");
    long id = row.getLong("id");
    long total = adder.add(id, row.getLong("a"), row.getLong("b")).join();
    boolean soap = request.uri().equals("/soap");
    String reply =
        soap ? SOAP_REPLY.replace("TOTAL", Long.toString(total)) : "{\"total\":" + total + "}";
    if (soap) {
      request.response().putHeader("content-type", "text/xml; charset=utf-8");
    }
    long millis = delay.applyAsLong(id);
    if (millis == 0) {
      request.response().end(reply);
    } else {
      vertx.setTimer(millis, timer -> request.response().end(reply));
    }
  }

  private static Vertx eventLoop() {
    return Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
  }
}
