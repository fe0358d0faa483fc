package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.fixtures.LogLines;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One bad thing does not stop the rest. */
class IsolationTest extends EngineCase {
  @AutoClose private final LogLines log = new LogLines();

  @ParameterizedTest
  @ValueSource(ints = {0, 3600})
  void rowsThatAreAlwaysRefusedHoldUpNoOthers(int askedSeconds) {
    start(
        sums()
            .handle(
                change ->
                    id(change) <= 200
                        ? Outcome.unavailable("HTTP 401", Duration.ofSeconds(askedSeconds))
                        : add(change)),
        settings().concurrency(10));
    insertRange(1, 200);
    drain();
    insertRange(201, 205);
    for (int second = 0; second < 30; second++) {
      advance(Duration.ofSeconds(1));
    }

    assertThat(count("sums WHERE total = a + b")).isEqualTo(5);
  }

  @Test
  void goodRowsAmongRefusedOnesThatKeepArrivingAreDoneWithinHalfAMinute() {
    start(
        sums()
            .handle(
                change ->
                    id(change) > 500 && id(change) <= 505
                        ? add(change)
                        : Outcome.unavailable("HTTP 401")),
        settings().concurrency(10));
    insertRange(1, 1000);
    for (int second = 1; second < 30; second++) {
      insertRange(1000 * second + 1, 1000 * second + 20);
      advance(Duration.ofSeconds(1));
    }
    assertThat(count("sums WHERE total = a + b")).isEqualTo(5);
  }

  @Test
  void refusedRowsThatFillTheMailboxLeaveRoomForAGoodOne() {
    Trigger<?> trigger =
        sums().handle(change -> id(change) > 5000 ? add(change) : Outcome.unavailable("HTTP 401"));
    start(trigger, settings().mailboxes(1).concurrency(10).breaker(false));
    insertRange(1, 5000);
    drain();
    engine.close();
    start(trigger, settings().mailboxes(1).concurrency(10));
    db.execute("INSERT INTO sums (id, a, b) SELECT -seq, 1, 1 FROM seq_1_to_20");
    advance(Duration.ofMinutes(1));
    assertThat(engine.health().warnings().toString()).contains("breaker is open");

    insert(5001, 1, 1);
    for (int second = 0; second < 30 && calls.isEmpty(); second++) {
      advance(Duration.ofSeconds(1));
    }
    assertThat(count("sums WHERE total = a + b")).isOne();
  }

  @Test
  void probesReachEveryRefusedRowInTurn() {
    AtomicBoolean mended = new AtomicBoolean();
    start(
        sums()
            .handle(
                change ->
                    mended.get() && id(change) == 15
                        ? add(change)
                        : Outcome.unavailable("HTTP 401")));
    insertRange(1, 20);
    advance(Duration.ofMinutes(1));
    mended.set(true);
    for (int probe = 0; probe < 20; probe++) {
      advance(Duration.ofMinutes(1));
    }
    assertThat(count("sums WHERE total = a + b")).isOne();
  }

  @Test
  void aChangeWaitsAsLongAsItsServiceAsked() {
    start(
        sums()
            .handle(
                change ->
                    Outcome.unavailable("HTTP 429 " + add(change).summary(), Duration.ofHours(1))));
    insertRange(1, 10);
    advance(Duration.ofMinutes(59));

    assertThat(calls).hasSize(10);
  }

  @Test
  void anErrorFromAListenerIsLoggedOnceAndStopsNothing() {
    Listener broken =
        new Listener() {
          @Override
          public void committed(String trigger, List<Ending> endings, Instant began) {
            throw new NoClassDefFoundError("metrics");
          }
        };
    start(builder().listener(broken).trigger(sums().handle(this::add)));
    insert(1, 1, 1);
    eventually(() -> assertThat(totals()).containsExactly("2"));
    db.execute("UPDATE sums SET a = 5");

    eventually(() -> assertThat(totals()).containsExactly("6"));
    assertThat(log.with("A listener failed")).singleElement().asString().contains("metrics");
  }

  @Test
  void anErrorInThePollStopsNothing() {
    AtomicBoolean armed = new AtomicBoolean(true);
    start(
        Afterword.builder(
                Tampering.with(
                    db.dataSource(),
                    sql -> {
                      if (Thread.currentThread().getName().equals("afterword-poll")
                          && armed.getAndSet(false)) {
                        throw new LinkageError("for a moment");
                      }
                    }))
            .trigger(sums().handle(this::add)));
    eventually(() -> assertThat(armed).isFalse());
    insert(1, 1, 1);

    eventually(() -> assertThat(totals()).containsExactly("2"));
  }
}
