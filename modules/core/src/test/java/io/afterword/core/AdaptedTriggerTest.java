package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What a framework adds to a trigger: a version column, and a say in its outcomes. */
class AdaptedTriggerTest extends OnEachDatabase {

  @Test
  void everyColumnUpdateRaisesTheCounterByOne() {
    start(sums().increments("HITS").handle(this::add));
    insertRange(1, 50);
    drain();
    db.execute("UPDATE sums SET a = a + 1, hits = 9007199 WHERE id = 1");
    drain();
    assertThat(count("sums WHERE hits = 1 AND total = a + b")).isEqualTo(49);
    assertThat(db.number("SELECT hits FROM sums WHERE id = 1")).isEqualTo(9007200);
  }

  @Test
  void aHandlerCannotSetTheCounter() {
    start(sums().increments("hits").handle(change -> Outcome.update("hits", 5)));
    insert(1, 1, 1);
    drain();
    assertThat(deadLetters()).singleElement().asString().contains("sets column hits");
  }

  @Test
  void aCounterMustBeAnIntegerOfItsOwn() {
    assertThatThrownBy(() -> start(sums().increments("note").handle(this::add)))
        .hasMessageContaining("no integer column");
    assertThatThrownBy(() -> start(sums().increments("a").handle(this::add)))
        .hasMessageContaining("also watches or writes it");
  }

  @Test
  void outcomesAreMappedInTheOrderGiven() {
    start(
        sums()
            .handle(change -> Outcome.done().withSummary("1"))
            .mapOutcome((change, outcome) -> outcome.withSummary(outcome.summary() + id(change)))
            .mapOutcome((change, outcome) -> Outcome.update("total", outcome.summary())));
    insert(7, 1, 1);
    drain();
    assertThat(totals()).containsExactly("17");
  }

  @Test
  void aTimeOutCancelsTheStageBehindAMapping() {
    CompletableFuture<Outcome> never = new CompletableFuture<>();
    start(
        sums().handleAsync(change -> never).mapOutcome((change, outcome) -> outcome),
        settings().timeout(Duration.ofMillis(50)));
    insert(1, 1, 1);
    eventually(() -> assertThat(never).isCancelled());
  }
}
