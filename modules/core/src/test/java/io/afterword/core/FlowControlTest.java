package io.afterword.core;

import static io.afterword.core.RunStatus.COALESCED;
import static io.afterword.core.RunStatus.DONE;
import static io.afterword.core.RunStatus.EXPIRED;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.AsyncHandler;
import io.afterword.Outcome;
import io.afterword.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlowControlTest extends OnEachDatabase {
  private final Hold hold = new Hold();

  private void install(Trigger<Row> trigger, TriggerSettings settings) {
    builder().settings(settings).trigger(trigger.handle(this::add)).install();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 7})
  void triggersThatShareAServiceShareItsConcurrency(int limit) {
    BlockingQueue<CompletableFuture<Outcome>> open = new LinkedBlockingQueue<>();
    AtomicInteger most = new AtomicInteger();
    AsyncHandler<Row> handler =
        change -> {
          CompletableFuture<Outcome> call = new CompletableFuture<>();
          open.add(call);
          most.accumulateAndGet(open.size(), Math::max);
          return call;
        };
    start(
        builder()
            .settings(settings().service("maps").concurrency(limit))
            .trigger(sums().handleAsync(handler))
            .trigger(Trigger.named("other").table("sums").handleAsync(handler)));
    insertRange(1, 15);
    for (int left = 30; left > 0; left--) {
      int expected = Math.min(limit, left);
      eventually(() -> assertThat(open).hasSize(expected));
      open.remove().complete(Outcome.done());
    }
    drain();
    assertThat(most).hasValue(limit);
    assertThat(runs()).hasSize(30);
  }

  /** No call answers, so each takes its whole time-out. A slow machine only adds to their sum. */
  @Test
  void timeInTheQueueIsNeitherTimeOutNorAttempt() {
    Duration timeout = ofSeconds(1);
    start(
        sums().handleAsync(change -> new CompletableFuture<>()),
        settings().concurrency(1).timeout(timeout).attempts(1));
    drain();
    long began = System.nanoTime();
    insertRange(1, 3);
    drain();

    assertThat(Duration.ofNanos(System.nanoTime() - began)).isGreaterThan(timeout.multipliedBy(3));
    assertThat(deadLetters()).hasSize(3).allMatch(reason -> reason.contains("timed out"));
    assertThat(db.strings("SELECT attempts FROM afterword_waiting")).containsOnly("1");
  }

  @Test
  void aRateLimitIsUsedAndNeverExceeded() {
    List<Instant> starts = new CopyOnWriteArrayList<>();
    start(
        sums()
            .handle(
                change -> {
                  starts.add(clock.instant());
                  return Outcome.done();
                }),
        settings().rate(10, ofSeconds(1)));
    insertRange(1, 60);
    for (int step = 0; step < 30; step++) {
      advance(ofMillis(102));
    }
    assertThat(starts).hasSize(31);
    for (int i = 10; i < starts.size(); i++) {
      assertThat(Duration.between(starts.get(i - 10), starts.get(i)))
          .isGreaterThanOrEqualTo(ofSeconds(1));
    }
    advance(ofMinutes(10));
    assertThat(starts).as("idle time is not saved up").hasSize(32);
  }

  @Test
  void anOutageOfAnyLengthSendsOnlyProbesAndMakesNoDeadLetter() {
    AtomicBoolean down = new AtomicBoolean(true);
    AtomicInteger refused = new AtomicInteger();
    List<Boolean> breaker = new CopyOnWriteArrayList<>();
    Listener listener =
        new Listener() {
          @Override
          public void breakerChanged(String service, boolean open) {
            breaker.add(open);
          }
        };
    start(
        builder()
            .listener(listener)
            .settings(settings().attempts(1).concurrency(2))
            .trigger(
                sums()
                    .handle(
                        change ->
                            down.get()
                                ? Outcome.unavailable("down " + refused.incrementAndGet())
                                : add(change))));
    insertRange(1, 300);
    for (int day = 0; day < 15; day++) {
      advance(Duration.ofDays(1));
    }
    assertThat(refused.get()).as("each change once, and a probe a day").isBetween(300, 317);
    assertThat(engine.health().warnings().toString()).contains("breaker is open");
    down.set(false);
    advance(ofMinutes(1));
    assertThat(runs()).hasSize(300).containsOnly(DONE);
    assertThat(breaker).containsExactly(true, false);
  }

  @Test
  void aFewPoisonRowsDoNotOpenTheBreaker() {
    start(
        sums()
            .handle(
                change ->
                    id(change) <= 5
                        ? Outcome.unavailable("this row only")
                        : id(change) <= 50 ? null : add(change)));
    insertRange(1, 50);
    for (int round = 0; round < 5; round++) {
      advance(ofMinutes(1));
    }
    insertRange(51, 100);
    drain();
    assertThat(calls).hasSize(50);
    assertThat(engine.health().warnings().toString()).doesNotContain("breaker");
  }

  @Test
  void withoutTheBreakerEveryChangeIsTried() {
    start(
        sums().handle(change -> Outcome.unavailable("down " + add(change).summary())),
        settings().breaker(false).concurrency(1));
    insertRange(1, 40);
    drain();
    assertThat(calls).hasSize(40);
  }

  @Test
  void latestOnlyEndsWithTheResultForTheCurrentValues() throws Exception {
    start(sums().handle(hold.around(this::add)), settings().latestOnly(true));
    insert(1, 1, 1);
    hold.awaitCall();
    for (int a : new int[] {2, 3, 1}) {
      db.execute("UPDATE sums SET a = ?", a);
    }
    eventually(() -> assertThat(count("afterword_outbox WHERE lane > 0")).isZero());
    hold.release();
    drain();
    assertThat(runs()).containsExactly(DONE, COALESCED, COALESCED, DONE);
    assertThat(totals()).containsExactly("2");
  }

  @Test
  void debounceWaitsForQuietButNoLongerThanItsMaximum() {
    start(sums().handle(this::add), settings().debounce(ofMinutes(10), ofMinutes(25)));
    insert(1, 1, 0);
    for (int a = 2; a <= 5; a++) {
      advance(ofMinutes(6));
      db.execute("UPDATE sums SET a = ?", a);
    }
    drain();
    assertThat(calls).isEmpty();
    advance(ofMinutes(2));
    assertThat(seen("a")).as("26 minutes into the burst").containsExactly(5L);
    db.execute("UPDATE sums SET a = 6");
    advance(ofMinutes(9));
    assertThat(calls).hasSize(1);
    advance(ofMinutes(2));
    assertThat(seen("a")).containsExactly(5L, 6L);
  }

  @Test
  void aDelayHoldsAChangeAndAnExpiryEndsIt() {
    start(
        sums()
            .handle(
                change -> id(change) == 1 ? add(change) : Outcome.retryAfter(Duration.ofDays(1))),
        settings().delay(ofMinutes(10)).expiry(ofMinutes(30)));
    insertRange(1, 2);
    advance(ofMinutes(9));
    assertThat(calls).isEmpty();
    advance(ofMinutes(2));
    assertThat(runs()).containsExactly(DONE);
    advance(ofMinutes(20));
    assertThat(runs()).containsExactly(DONE, EXPIRED);
    assertThat(count("afterword_waiting")).isZero();
  }

  @Test
  void aBatchGoesWhenItIsFullOrHasWaitedAndEachChangeHasItsOwnOutcome() {
    List<Integer> sizes = new CopyOnWriteArrayList<>();
    start(
        sums()
            .handleBatch(
                changes -> {
                  sizes.add(changes.size());
                  return changes.stream()
                      .map(change -> id(change) == 3 ? Outcome.fail("no") : add(change))
                      .toList();
                }),
        settings().batch(10, ofMinutes(5)));
    insertRange(1, 25);
    engine.awaitIdle(PATIENCE);
    assertThat(sizes).containsExactly(10, 10);
    clock.advance(ofMinutes(5));
    engine.awaitIdle(PATIENCE);
    assertThat(sizes).containsExactly(10, 10, 5);
    assertThat(count("sums WHERE total = a + b")).isEqualTo(24);
    assertThat(deadLetters()).containsExactly("no");
  }

  @Test
  void aRowThatBreaksItsBatchesEndsAsTheOnlyDeadLetter() {
    start(
        sums()
            .handleBatch(
                changes ->
                    changes.stream().filter(change -> id(change) != 3).map(this::add).toList()),
        settings().attempts(3));
    insertRange(1, 20);
    advance(ofMinutes(1));
    advance(ofMinutes(1));
    assertThat(count("sums WHERE total = a + b")).isEqualTo(19);
    assertThat(deadLetters()).singleElement().asString().contains("Expected 1 outcomes");
  }

  @Test
  void clearOnChangeEmptiesTheResultInTheWritersOwnStatement() {
    start(sums().handle(this::add), settings().clearOnChange(true).manual(true));
    insert(1, 1, 1);
    drain();
    db.execute("UPDATE sums SET hits = 1");
    assertThat(totals()).containsExactly("2");
    db.execute("UPDATE sums SET a = 5");
    engine.awaitIdle(PATIENCE);
    assertThat(totals()).containsOnlyNulls();
    assertThat(drain()).isOne();
    assertThat(totals()).containsExactly("6");
  }

  @Test
  void senselessSettingsAreRefusedByName() {
    Trigger<Row> insertOnly = Trigger.named("a").table("sums").handle(this::add);
    AfterwordBuilder builder =
        builder()
            .connections(1)
            .trigger(insertOnly)
            .trigger(sums().writes("hits").handle(this::add))
            .settings(
                "a",
                settings()
                    .concurrency(0)
                    .attempts(-1)
                    .timeout(Duration.ZERO)
                    .rate(0, ofSeconds(1))
                    .batch(5, ofSeconds(1))
                    .latestOnly(true)
                    .service("s")
                    .clearOnChange(true)
                    .maxBackoff(ofMillis(1)))
            .settings(
                "sum",
                settings()
                    .service("s")
                    .debounce(ofSeconds(5), ofSeconds(1))
                    .delay(ofSeconds(1))
                    .expiry(ofSeconds(2))
                    .orderBy("NEW.nope")
                    .priority("urgent")
                    .strict(true)
                    .clearOnChange(true));
    assertThatThrownBy(builder::start)
        .hasMessageContainingAll(
            "connections must",
            "a: concurrency must",
            "a: attempts must",
            "a: timeout must",
            "a: rate calls must",
            "a: batch needs a BatchHandler",
            "a: latestOnly needs",
            "a: clearOnChange needs",
            "a: maxBackoff is below",
            "sum: it shares a service",
            "sum: debounce maxWait",
            "sum: debounce and delay",
            "sum: expiry is not above",
            "sum: orderBy names column nope",
            "sum: priority is not valid SQL",
            "sum: debounce is by row",
            "and strict",
            "hits to NULL, but it is NOT NULL");
  }
}
