package io.afterword.core.operations;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.afterword.AsyncHandler;
import io.afterword.BatchHandler;
import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.operations.StepEntry.Kind;
import io.afterword.core.spi.shared.Inputs;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class StepsTest extends OperationsCase {
  private final List<String> keys = new CopyOnWriteArrayList<>();
  private final AtomicBoolean broken = new AtomicBoolean(true);

  record Quote(long total, List<String> notes) {}

  /** The first step works, and the second fails while the service is broken. */
  private Outcome twoSteps(Change<Row> change) throws Exception {
    calls.add(change);
    Quote quote =
        change.step(
            "quote",
            Quote.class,
            key -> {
              keys.add(key);
              return new Quote(number(change, "a") + keys.size(), List.of("x".repeat(300)));
            });
    change.step(
        "pay",
        Void.class,
        key -> {
          if (broken.get()) {
            throw new IOException("down " + key);
          }
          return null;
        });
    return Outcome.update("total", quote.total());
  }

  @Test
  void aFinishedStepOutlivesRetriesACrashAndItsDeadLetter() {
    start(sums().handle(this::twoSteps), settings().attempts(3));
    insert(1, 10, 0);
    advance(ofHours(1));
    engine.halt();
    start(sums().handle(this::twoSteps), settings().attempts(3));
    eventually(() -> assertThat(engine.health().standingBy()).isEmpty());
    advance(ofHours(1));
    DeadLetter letter = operations().deadLetters().list("sum", ALL, null, 1).items().get(0);
    assertThat(letter.failedAttempts())
        .hasSize(3)
        .extracting(FailedAttempt::error)
        .containsOnly(letter.error());
    assertThat(letter.error()).doesNotContain(keys.get(0), letter.id());
    assertThat(letter.steps())
        .singleElement()
        .satisfies(
            step ->
                assertThat(step.content()).startsWith("{\"total\":11,").hasSizeGreaterThan(300));
    broken.set(false);
    operations().deadLetters().retry("sum", ALL);
    drain();
    assertThat(keys).hasSize(1);
    assertThat(totals()).containsExactly("11");
    assertThat(operations().history().timeline("sum", 1).entries().get(0).steps())
        .extracting(StepEntry::kind, StepEntry::name, step -> step.content().length())
        .containsExactly(tuple(Kind.STEP, "quote", 200), tuple(Kind.STEP, "pay", 4));
  }

  @Test
  void aCrashBetweenTwoAsynchronousStepsRepeatsOnlyTheSecond() {
    AtomicInteger paid = new AtomicInteger();
    AsyncHandler<Row> handler =
        change ->
            change
                .listStepAsync(
                    "quote",
                    Long.class,
                    key -> {
                      keys.add(key);
                      return CompletableFuture.completedFuture(List.of(id(change)));
                    })
                .thenCompose(
                    quote ->
                        change.stepAsync(
                            "pay",
                            Long.class,
                            key -> {
                              paid.incrementAndGet();
                              return broken.get()
                                  ? new CompletableFuture<Long>()
                                  : CompletableFuture.completedFuture(quote.get(0));
                            }))
                .thenApply(total -> Outcome.update("total", total));
    start(sums().handleAsync(handler), settings().concurrency(300));
    insertRange(1, 300);
    eventually(() -> assertThat(paid).hasValue(300));
    engine.halt();
    broken.set(false);
    start(sums().handleAsync(handler));
    eventually(() -> assertThat(count("sums WHERE total = id")).isEqualTo(300));
    assertThat(keys).hasSize(300).doesNotHaveDuplicates();
    assertThat(paid).hasValue(600);
  }

  @Test
  void aReplayStartsAfreshAndADryRunStoresNothing() {
    broken.set(false);
    start(repeatable().handle(this::twoSteps));
    insert(1, 10, 0);
    drain();
    finish(JobRequest.replay("sum", ALL).asDryRun());
    assertThat(count("afterword_step")).isEqualTo(2);
    finish(JobRequest.replay("sum", ALL));
    drain();
    assertThat(keys).hasSize(3).doesNotHaveDuplicates();
    assertThat(totals()).containsExactly("13");
  }

  @Test
  void aChangeThatHasBegunIsNeitherCoalescedNorExpired() {
    start(sums().handle(this::twoSteps), settings().latestOnly(true).expiry(ofSeconds(30)));
    insert(1, 10, 0);
    drain();
    broken.set(false);
    db.execute("UPDATE sums SET a = 20");
    advance(ofHours(1));
    assertThat(runs().get(0)).isEqualTo(RunStatus.SUPERSEDED);
    assertThat(calls).filteredOn(call -> call.id().equals(calls.get(0).id())).hasSize(2);
  }

  @Test
  void misuseMakesADeadLetterAtOnce() {
    start(
        sums()
            .handle(
                change -> {
                  switch ((int) id(change)) {
                    case 1 -> change.step("list", List.class, key -> List.of(keys.add(key)));
                    case 2 -> change.step("no spaces", Boolean.class, keys::add);
                    case 3 -> change.step("big", String.class, key -> "\u00e9".repeat(140_000));
                    default -> {
                      for (int i = 0; i < 101; i++) {
                        change.step(id(change) == 4 ? "same" : "s" + i, int.class, key -> 1);
                      }
                    }
                  }
                  return Outcome.done();
                }));
    insertRange(1, 5);
    drain();
    assertThat(deadLetters())
        .satisfiesExactly(
            error -> assertThat(error).contains("listStep"),
            error -> assertThat(error).contains("letters, digits"),
            error -> assertThat(error).contains("more than 262144 bytes"),
            error -> assertThat(error).contains("Two steps are named"),
            error -> assertThat(error).contains("at most 100 steps"));
    assertThat(keys).isEmpty();
  }

  @Test
  void aContinuationThatBlocksHoldsUpNoOther() {
    CompletableFuture<Long> service = new CompletableFuture<>();
    CompletableFuture<Long> never = new CompletableFuture<>();
    closing(() -> never.complete(0L));
    start(
        sums()
            .handleAsync(
                change ->
                    change
                        .stepAsync(
                            "ask",
                            Long.class,
                            key -> {
                              keys.add(key);
                              return service.thenApplyAsync(
                                  value -> value, task -> new Thread(task).start());
                            })
                        .thenApply(
                            value ->
                                Outcome.update(
                                    "total", id(change) % 2 == 0 ? never.join() : value))));
    insertRange(1, 40);
    eventually(() -> assertThat(keys).hasSize(40));
    service.complete(7L);
    eventually(() -> assertThat(count("sums WHERE total = 7")).isEqualTo(20));
  }

  @Test
  void retryWithCallReadsALookupAgain() {
    Inputs.Query query = connection -> String.valueOf(broken.get());
    start(
        sums()
            .handleAsync(
                change -> ((Inputs) change).input("plan", query).thenApply(Outcome::fail)));
    insert(1, 1, 1);
    drain();
    broken.set(false);
    operations().deadLetters().retry("sum", ALL);
    drain();
    assertThat(deadLetters()).containsExactly("true");
    operations().deadLetters().retryWithCall("sum", ALL);
    drain();
    assertThat(deadLetters()).containsExactly("false");
  }

  @Test
  void aLookupIsReadOnce() {
    db.execute("CREATE TABLE plans (name VARCHAR(20))");
    db.execute("INSERT INTO plans VALUES ('first')");
    Inputs.Query query =
        connection ->
            new Session(connection).one("SELECT name FROM plans", row -> row.getString(1));
    start(
        sums()
            .handleAsync(
                change ->
                    ((Inputs) change)
                        .input("plan", query)
                        .thenApply(
                            plan ->
                                change.attempt() == 1
                                    ? Outcome.retry("busy", ofHours(2))
                                    : Outcome.update("note", plan))));
    insert(1, 1, 1);
    advance(ofHours(1));
    assertThat(runs()).as("the pause that was asked for").isEmpty();
    db.execute("UPDATE plans SET name = 'second'");
    advance(ofHours(1));
    assertThat(db.strings("SELECT note FROM sums")).containsExactly("first");
    operations()
        .history()
        .redeliver("sum", operations().history().timeline("sum", 1).entries().get(0).id());
    drain();
    assertThat(db.strings("SELECT content FROM afterword_step")).containsExactly("first");
  }

  @Test
  void aChangeForTheCurrentRowKeepsTheValuesOfItsFirstCall() {
    broken.set(false);
    start(repeatable().handle(this::twoSteps));
    insert(1, 10, 0);
    drain();
    broken.set(true);
    db.execute("UPDATE sums SET total = NULL");
    drain();
    db.execute("UPDATE sums SET a = 20");
    broken.set(false);
    advance(ofHours(1));
    assertThat(seen("a")).containsExactly(10L, 10L, 10L, 20L);
    assertThat(runs()).containsExactly(RunStatus.DONE, RunStatus.SUPERSEDED, RunStatus.DONE);
  }

  @Test
  void aRefusedBatchIsHalvedUntilTheBadRowsAreAlone() {
    List<Integer> sizes = new CopyOnWriteArrayList<>();
    BatchHandler<Row> handler =
        changes -> {
          sizes.add(changes.size());
          boolean bad = changes.stream().anyMatch(change -> id(change) % 50 == 7);
          return changes.stream()
              .map(change -> bad ? Outcome.splitBatch("bad") : add(change))
              .toList();
        };
    start(
        sums().handleBatch(handler),
        settings().mailboxes(1).manual(true).attempts(1).batch(64, ofSeconds(1)));
    insertRange(1, 64);
    engine.awaitIdle(PATIENCE);
    drain();
    assertThat(db.strings("SELECT id FROM sums WHERE total IS NULL ORDER BY id"))
        .containsExactly("7", "57");
    assertThat(deadLetters()).containsExactly("bad", "bad");
    assertThat(sizes).startsWith(64).hasSizeLessThanOrEqualTo(30);
  }

  @Test
  void forgetAndRetentionRemoveSteps() {
    broken.set(false);
    start(sums().handle(this::twoSteps));
    insertRange(1, 2);
    drain();
    operations().history().forget("sums", 1);
    assertThat(count("afterword_step")).isEqualTo(2);
    engine.close();
    clock.advance(Duration.ofDays(8));
    start(sums().handle(this::twoSteps));
    eventually(() -> assertThat(count("afterword_step")).isZero());
  }
}
