package io.afterword.acceptance;

import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;

/**
 * An HTTP service that answers with the version and stamp it was asked about, and logs every call.
 */
public final class StandInService implements AutoCloseable {
  /** Every item with an id that this divides is refused, while any are. */
  static final int REFUSED_EVERY = 7;

  private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
  private final List<Call> calls = new ArrayList<>();
  private final Random random;
  private final int port;
  private volatile int maxDelayMillis = 20;
  private volatile double failureRate = 0.005;
  private final List<Runnable> held = new ArrayList<>();
  private Manner manner = Manner.PLAIN;
  private int toAffect;
  private int affected;
  private int abandoned;
  private int latestStamp;
  private int inFlight;
  private int mostInFlight;

  /**
   * One request. The path says which trigger made it.
   *
   * @param accepted whether the reply is a success
   */
  public record Call(
      boolean ledger, int item, int version, int stamp, UUID key, boolean accepted) {}

  /** How calls are answered. */
  enum Manner {
    PLAIN,
    /** Some items always get 401, 429 or 503. */
    REFUSING,
    /** No reply, or half of one, until the manner changes. */
    STALLING,
    /** Each reply comes after one or two of 100, 102 and 103. */
    INTERIM,
    /** 7 MB; for the ledger, which does not read its replies, more than the client's limit. */
    HUGE
  }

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

  /** Answers in this manner until it has affected so many calls, or is given another. */
  synchronized void adopt(Manner manner, int calls) {
    this.manner = manner;
    toAffect = calls;
    affected = 0;
    abandoned = 0;
    held.forEach(Runnable::run);
    held.clear();
  }

  void recover() {
    adopt(Manner.PLAIN, 0);
  }

  /** How many calls the present manner has affected. */
  synchronized int affected() {
    return affected;
  }

  /** How many of the stalled calls the client has given up. */
  synchronized int abandoned() {
    return abandoned;
  }

  /** The highest stamp of any call. */
  synchronized int latestStamp() {
    return latestStamp;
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
    int item = Integer.parseInt(request.getParam("item"));
    boolean affects =
        affected < toAffect && (manner != Manner.REFUSING || item % REFUSED_EVERY == 0);
    affected += affects ? 1 : 0;
    Manner now = affects ? manner : Manner.PLAIN;
    boolean fails = now == Manner.PLAIN && random.nextDouble() < failureRate;
    Call call =
        new Call(
            request.path().equals("/ledger"),
            item,
            Integer.parseInt(request.getParam("version")),
            Integer.parseInt(request.getParam("stamp")),
            UUID.fromString(request.getHeader("Idempotency-Key")),
            !fails && now != Manner.REFUSING);
    calls.add(call);
    latestStamp = Math.max(latestStamp, call.stamp());
    mostInFlight = Math.max(mostInFlight, ++inFlight);
    if (now == Manner.STALLING) {
      stall(request.response(), call);
      return;
    }
    for (int i = now == Manner.INTERIM ? 1 + random.nextInt(2) : 0; i > 0; i--) {
      Replies.interim(request, List.of(100, 102, 103).get(random.nextInt(3)));
    }
    vertx.setTimer(
        1 + maxDelayMillis / 2 + random.nextInt(1 + maxDelayMillis / 2),
        timer -> reply(request.response(), call, now));
  }

  private void stall(HttpServerResponse response, Call call) {
    response.closeHandler(closed -> noteAbandoned());
    if (random.nextBoolean()) {
      response.setChunked(true).write(" ");
    }
    Context context = vertx.getOrCreateContext();
    held.add(() -> context.runOnContext(now -> reply(response, call, Manner.PLAIN)));
  }

  private synchronized void noteAbandoned() {
    abandoned++;
  }

  private synchronized void reply(HttpServerResponse response, Call call, Manner manner) {
    inFlight--;
    String json = "{\"version\": " + call.version() + ", \"stamp\": " + call.stamp() + "}";
    if (manner == Manner.REFUSING) {
      response.setStatusCode(List.of(401, 429, 503).get(call.item() % 3));
      response.putHeader("Retry-After", "1").end();
    } else if (manner == Manner.HUGE) {
      Replies.padded(response, json, call.ledger() ? 20 : 7, random.nextBoolean());
    } else if (call.accepted()) {
      response.end(json);
    } else {
      response.setStatusCode(500).end();
    }
  }
}
