package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The database's clock is set back an hour, which leaves the times that it stored an hour ahead.
 */
class DatabaseClockTest extends EngineCase {
  private static final String HOUR = " + 3600000000";

  /** Inserts a row through a session whose clock is an hour ahead. */
  private void insertBeforeTheStep(long id) {
    try (TestDatabase ahead = new TestDatabase(db.name(), db.url())) {
      ahead.dataSource().setConnectionInitSql("SET timestamp = UNIX_TIMESTAMP() + 3600");
      ahead.execute("INSERT INTO sums (id, a, b) VALUES (?, 1, 1)", id);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRestartTakesOverTheTriggerAndTheLimitsOfAKilledEngine(boolean clustered) {
    AfterwordBuilder builder =
        clustered ? builder().cluster(ClusterSettings.defaults().port(0)) : builder();
    builder.settings(settings().concurrency(1));
    start(
        builder.trigger(
            sums()
                .handleAsync(
                    change -> {
                      calls.add(change);
                      return calls.size() == 1
                          ? new CompletableFuture<>()
                          : CompletableFuture.completedFuture(hit(change));
                    })));
    insert(1, 1, 1);
    eventually(() -> assertThat(calls).hasSize(1));
    engine.halt();
    db.execute("UPDATE afterword_node SET seen_at = seen_at" + HOUR);
    db.execute("UPDATE afterword_trigger SET verified_at = verified_at" + HOUR);
    db.execute(
        "UPDATE afterword_share SET wanted_until = wanted_until%1$s, held_until = held_until%1$s"
            .formatted(HOUR));

    start(builder);

    eventually(() -> assertThat(count("sums WHERE hits = 1")).isOne());
    assertThat(engine.operations().nodes()).hasSize(1);
    eventually(
        () ->
            assertThat(count("afterword_trigger WHERE verified_at > @@timestamp * 1000000"))
                .isZero());
  }

  @Test
  void aDelayIsNotAnHourLonger() {
    builder().trigger(sums().handle(this::add)).install();
    insertBeforeTheStep(1);
    start(sums().handle(this::add), settings().delay(Duration.ofMinutes(1)));
    drain();
    assertThat(calls).isEmpty();

    advance(Duration.ofMinutes(1));

    assertThat(totals()).containsExactly("2");
  }

  @Test
  void operationsOnAllThatIsCapturedByNowIncludeEarlierChanges() {
    start(sums().handle(this::add));
    insertBeforeTheStep(1);
    drain();
    engine.close();
    insertBeforeTheStep(2);
    insertBeforeTheStep(3);
    Operations operations = Operations.connect(db.dataSource());

    assertThat(operations.history().await("sum", Duration.ofMillis(100), 2)).isFalse();
    operations.history().forget("sums", 2);
    assertThat(operations.triggers().discardPending("sum", null, null)).isOne();
    assertThat(count("afterword_outbox WHERE lane > 0")).isZero();
    operations.history().forget("sums", 1);
    assertThat(count("afterword_run WHERE row_key IN ('1', '2')")).isZero();
  }
}
