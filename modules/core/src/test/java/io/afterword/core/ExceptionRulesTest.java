package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.AsyncTrigger;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.core.operations.Filter;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;

/** A trigger says what its handler's exceptions mean. */
class ExceptionRulesTest extends EngineCase {
  @AsyncTrigger(
      name = "sum",
      table = "sums",
      failOn = FileNotFoundException.class,
      unavailableOn = IOException.class,
      handler = Thrower.class)
  record Sum(long id) {}

  record Thrower() implements Handler<Sum> {
    @Override
    public Outcome handle(Change<Sum> change) throws IOException {
      switch ((int) change.row().id()) {
        case 1 -> throw new UncheckedIOException(new FileNotFoundException("no such customer"));
        case 2 -> throw new IOException("down");
        default -> throw new IllegalStateException("other");
      }
    }
  }

  private List<String> waiting() {
    return db.strings(
        "SELECT CONCAT(row_key, ' used ', attempts) FROM afterword_waiting WHERE state < 2 ORDER BY row_key");
  }

  @Test
  void theNearestClassDecidesAndOtherExceptionsUseAnAttempt() {
    start(builder().entity(Sum.class).handler(new Thrower()));
    insertRange(1, 3);
    drain();

    assertThat(deadLetters()).singleElement().asString().contains("no such customer");
    assertThat(waiting()).containsExactly("2 used 0", "3 used 1");
    assertThat(engine.operations().deadLetters().list("sum", Filter.all(), null, 1).items())
        .singleElement()
        .satisfies(letter -> assertThat(letter.stackTrace()).contains("Thrower.handle"));
  }

  @Test
  void aRuleReachesAFailedStageAndOverrulesTheDefault() {
    start(
        sums()
            .failOn(ConnectException.class)
            .handleAsync(
                change ->
                    CompletableFuture.supplyAsync(
                        () -> {
                          throw new CompletionException(new ConnectException("wrong host"));
                        })));
    insert(1, 1, 1);
    drain();

    assertThat(deadLetters()).containsExactly("java.net.ConnectException: wrong host");
  }

  @Test
  void aBatchThatFailsIsHalvedUntilTheBadRowIsAlone() {
    start(
        sums()
            .failOn(IllegalArgumentException.class)
            .handleBatch(
                changes -> {
                  if (changes.stream().anyMatch(change -> id(change) == 5)) {
                    throw new IllegalArgumentException("row 5");
                  }
                  return changes.stream().map(this::add).toList();
                }),
        settings().manual(true).batch(8, Duration.ZERO));
    insertRange(1, 8);
    drain();

    assertThat(deadLetters()).hasSize(1);
    assertThat(totals()).containsExactly("2", "3", "4", "5", null, "7", "8", "9");
  }

  @Test
  void aFunctionCanAskForAPause() {
    start(
        sums()
            .onException(error -> Optional.of(Outcome.retry("busy", Duration.ofHours(1))))
            .handle(
                change -> {
                  if (change.attempt() == 1) {
                    throw new IOException();
                  }
                  return add(change);
                }));
    insert(1, 1, 1);
    advance(Duration.ofMinutes(59));
    assertThat(waiting()).containsExactly("1 used 1");

    advance(Duration.ofMinutes(2));
    assertThat(totals()).containsExactly("2");
  }

  @Test
  void aFunctionCannotPassAFailureOffAsDone() {
    start(
        sums()
            .onException(error -> Optional.of(Outcome.done()))
            .handleAsync(change -> CompletableFuture.failedFuture(new IOException("lost"))),
        settings().attempts(1));
    insert(1, 1, 1);
    drain();

    assertThat(deadLetters()).singleElement().asString().contains("onException", "lost");
  }

  @Test
  void startUpRefusesAClassInBothListsAndFetchWithoutJpa() {
    Trigger<?> trigger = sums().handle(this::add);
    assertThatThrownBy(
            () -> start(trigger.failOn(IOException.class).unavailableOn(IOException.class)))
        .hasMessageContaining("IOException is in both failOn and unavailableOn");
    assertThatThrownBy(() -> start(trigger.fetch("lines")))
        .hasMessageContaining("fetch needs a JPA entity");
  }
}
