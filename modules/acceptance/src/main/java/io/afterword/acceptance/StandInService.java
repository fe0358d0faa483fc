package io.afterword.acceptance;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;

/** An HTTP service that answers with the version it was asked about, and logs every call. */
public final class StandInService implements AutoCloseable {
  private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
  private final List<Call> calls = new ArrayList<>();
  private final Random random;
  private final int port;
  private volatile int maxDelayMillis = 20;
  private volatile double failureRate = 0.005;
  private int inFlight;
  private int mostInFlight;

  /** One request. The path says which trigger made it. */
  public record Call(boolean ledger, int item, int version, UUID key) {}

  public StandInService(long seed) {
    random = new Random(seed);
    port =
        vertx
            .createHttpServer()
            .requestHandler(this::answer)
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
  }

  public String url() {
    return "http://127.0.0.1:" + port;
  }

  /** Answers take from half of this time to all of it, and this share of them is a 500. */
  public void behave(Duration maxDelay, double failureRate) {
    this.maxDelayMillis = (int) maxDelay.toMillis();
    this.failureRate = failureRate;
  }

  /** In order of arrival. */
  public synchronized List<Call> calls() {
    return List.copyOf(calls);
  }

  public synchronized int callCount() {
    return calls.size();
  }

  public synchronized int mostInFlight() {
    return mostInFlight;
  }

  @Override
  public void close() {
    vertx.close().await();
  }

  private synchronized void answer(HttpServerRequest request) {
    int version = Integer.parseInt(request.getParam("version"));
    calls.add(
        new Call(
            request.path().equals("/ledger"),
            Integer.parseInt(request.getParam("item")),
            version,
            UUID.fromString(request.getHeader("Idempotency-Key"))));
    mostInFlight = Math.max(mostInFlight, ++inFlight);
    int status = random.nextDouble() < failureRate ? 500 : 200;
    vertx.setTimer(
        1 + maxDelayMillis / 2 + random.nextInt(1 + maxDelayMillis / 2),
        timer -> reply(request, status, version));
  }

  private synchronized void reply(HttpServerRequest request, int status, int version) {
    inFlight--;
    request.response().setStatusCode(status).end("{\"answer\": " + version + "}");
  }
}
