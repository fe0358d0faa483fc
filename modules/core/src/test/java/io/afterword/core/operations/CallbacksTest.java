package io.afterword.core.operations;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.EngineCase;
import io.afterword.core.RunStatus;
import io.afterword.core.Trigger;
import io.afterword.core.operations.Callbacks.Receipt;
import io.afterword.core.operations.StepEntry.Kind;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class CallbacksTest extends OperationsCase {
  private final List<String> tokens = new CopyOnWriteArrayList<>();

  private Outcome pay(Change<Row> change) throws Exception {
    calls.add(change);
    change.step("pay", Boolean.class, key -> tokens.add(change.callbackToken()));
    return change
        .callback()
        .<Outcome>map(reply -> Outcome.update("note", reply))
        .orElse(Outcome.awaitCallback(ofHours(1)).reference("ref-" + id(change)));
  }

  private Receipt deliver(int token, String body) {
    return operations().callbacks().deliver(tokens.get(token), body);
  }

  private Receipt byReference(int id, String body) {
    return operations().callbacks().deliverByReference("sum", "callback", "ref-" + id, body);
  }

  private List<String> notes() {
    return db.strings("SELECT note FROM sums ORDER BY id");
  }

  @Test
  void aChangeWaitsWithItsRowsLaterChangesBehindIt() {
    start(sums().handle(this::pay), settings().concurrency(1).attempts(1));
    insert(1, 1, 1);
    drain();
    db.execute("UPDATE sums SET a = 2");
    insert(2, 1, 1);
    advance(ofMinutes(59));
    assertThat(calls).extracting(EngineCase::id).containsExactly(1L, 2L);
    assertThat(status())
        .returns(3L, TriggerStatus::pending)
        .returns(2L, TriggerStatus::awaiting)
        .returns(0L, TriggerStatus::retrying)
        .returns(null, TriggerStatus::oldestPending);
    assertThat(engine.health().warnings()).isEmpty();
    Timeline timeline = operations().history().timeline("sum", 1);
    assertThat(timeline.waitingFor()).isEqualTo("a callback");
    assertThat(timeline.entries().get(0).steps())
        .extracting(StepEntry::kind)
        .containsExactly(Kind.STEP, Kind.WAIT);

    assertThat(deliver(0, "stale")).isEqualTo(Receipt.ACCEPTED);
    assertThat(deliver(0, "again")).isEqualTo(Receipt.REPEAT);
    eventually(() -> assertThat(tokens).hasSize(3).doesNotHaveDuplicates());
    assertThat(deliver(2, "paid")).isEqualTo(Receipt.ACCEPTED);
    eventually(() -> assertThat(notes()).containsExactly("paid", null));
    assertThat(runs()).containsExactly(RunStatus.SUPERSEDED, RunStatus.DONE);
    assertThat(deliver(2, "after the end")).isEqualTo(Receipt.REPEAT);
    assertThat(calls).allMatch(call -> call.attempt() == 1);
  }

  @Test
  void aCallbackCountsWhenItIsEarlyOrNoEngineRuns() {
    List<Receipt> early = new CopyOnWriteArrayList<>();
    Handler<Row> handler =
        change -> {
          if (id(change) == 1) {
            early.add(operations().callbacks().deliver(change.callbackToken(), "early"));
          }
          return pay(change);
        };
    start(sums().handle(handler));
    insert(1, 1, 1);
    drain();
    insert(2, 1, 1);
    drain();
    assertThat(early).containsExactly(Receipt.ACCEPTED, Receipt.REPEAT);
    engine.halt();
    assertThat(deliver(1, "meanwhile")).isEqualTo(Receipt.ACCEPTED);
    clock.advance(ofHours(5));
    start(sums().handle(handler));
    eventually(() -> assertThat(notes()).containsExactly("early", "meanwhile"));
    assertThat(tokens).hasSize(2);
  }

  @Test
  void racingCallbacksEachCountOnce() throws Exception {
    ExecutorService service = Executors.newFixedThreadPool(4);
    closing(service::shutdownNow);
    Callbacks callbacks = operations().callbacks();
    List<Future<Receipt>> receipts = new CopyOnWriteArrayList<>();
    start(
        sums()
            .handle(
                change -> {
                  change.step(
                      "send",
                      Void.class,
                      key -> {
                        String token = change.callbackToken();
                        for (int i = 0; i < 2; i++) {
                          receipts.add(
                              service.submit(
                                  () ->
                                      id(change) % 2 == 0
                                          ? callbacks.deliver(token, "r" + id(change))
                                          : callbacks.deliverByReference(
                                              "sum",
                                              "callback",
                                              "ref-" + id(change),
                                              "r" + id(change))));
                        }
                        return null;
                      });
                  return pay(change);
                }));
    insertRange(1, 200);
    eventually(() -> assertThat(count("sums WHERE note = CONCAT('r', id)")).isEqualTo(200));
    List<Receipt> all = new ArrayList<>();
    for (Future<Receipt> receipt : receipts) {
      all.add(receipt.get());
    }
    assertThat(all).filteredOn(Receipt.ACCEPTED::equals).hasSize(200);
    assertThat(all).filteredOn(Receipt.REPEAT::equals).hasSize(200);
  }

  @Test
  void aTokenThatIsAlteredOrOutlivesItsChangeIsUnknown() {
    start(sums().handle(this::pay));
    insert(1, 1, 1);
    drain();
    Callbacks callbacks = operations().callbacks();
    String token = tokens.get(0);
    for (int i = 0; i < token.length(); i++) {
      String altered =
          token.substring(0, i) + (token.charAt(i) == 'A' ? 'B' : 'A') + token.substring(i + 1);
      assertThat(callbacks.deliver(altered, "x")).isEqualTo(Receipt.UNKNOWN);
    }
    for (String text : List.of("", "'; --", token + "A", "A".repeat(100_000))) {
      assertThat(callbacks.deliver(text, "x")).isEqualTo(Receipt.UNKNOWN);
    }
    assertThatThrownBy(() -> deliver(0, "x".repeat(Callbacks.MAX_BYTES + 1)))
        .hasMessageContaining("at most");
    operations().history().forget("sums", 1);
    assertThat(deliver(0, "x")).isEqualTo(Receipt.UNKNOWN);
    assertThat(count("afterword_step") + count("afterword_reference")).isZero();
  }

  @Test
  void aCallbackInTheCallersTransactionCountsOnlyIfThatCommits() throws SQLException {
    start(sums().handle(this::pay));
    drain();
    Connection older = begin("SELECT COUNT(*) FROM sums");
    insert(1, 1, 1);
    drain();
    Connection first = begin();
    assertThat(operations().callbacks().deliver(first, tokens.get(0), "undone"))
        .isEqualTo(Receipt.ACCEPTED);
    insert(2, 1, 1);
    drain();
    assertThat(deliver(1, "other")).isEqualTo(Receipt.ACCEPTED);
    drain();
    first.rollback();
    assertThat(notes()).containsExactly(null, "other");
    assertThat(operations().callbacks().deliver(older, tokens.get(0), "kept"))
        .isEqualTo(Receipt.ACCEPTED);
    older.commit();
    eventually(() -> assertThat(notes()).containsExactly("kept", "other"));
  }

  @Test
  void aTimeOutMakesADeadLetterThatKeepsALateCallback() {
    start(sums().handle(this::pay));
    insert(1, 1, 1);
    drain();
    insert(2, 1, 1);
    advance(ofMinutes(61));
    assertThat(deadLetters())
        .containsExactly("No callback came in time", "No callback came in time");
    assertThat(deliver(0, "late")).isEqualTo(Receipt.ACCEPTED);
    drain();
    assertThat(deadLetters()).hasSize(2);
    assertThat(operations().deadLetters().retry("sum", ALL)).isEqualTo(2);
    advance(ofMinutes(59));
    assertThat(notes()).containsExactly("late", null);
    assertThat(status().awaiting()).isOne();
    assertThat(byReference(2, "second wait")).isEqualTo(Receipt.ACCEPTED);
    drain();
    assertThat(notes()).containsExactly("late", "second wait");
    assertThat(tokens).hasSize(2);
  }

  @Test
  void aHandlerThatWentOnIsNotGivenALateCallback() {
    start(
        sums()
            .handle(
                change -> {
                  if (!change.callbackTimedOut()) {
                    return pay(change);
                  }
                  return change.attempt() == 1
                      ? Outcome.retry("busy", ofHours(1))
                      : Outcome.update("note", change.callback().orElse("gave up"));
                }));
    insert(1, 1, 1);
    advance(ofMinutes(61));
    deliver(0, "late");
    advance(ofHours(2));
    assertThat(notes()).containsExactly("gave up");
    insert(2, 1, 1);
    advance(ofMinutes(61));
    advance(ofHours(2));
    assertThat(deliver(1, "after the end")).isEqualTo(Receipt.UNKNOWN);
    assertThat(operations().history().timeline("sum", 2).entries().get(0).steps())
        .extracting(StepEntry::content)
        .contains("after the end");
  }

  @Test
  void aHandlerThatFailsAtTheTimeOutGetsALateCallbackOnItsRetry() {
    start(
        sums().handle(change -> change.callbackTimedOut() ? Outcome.fail("unpaid") : pay(change)));
    insert(1, 1, 1);
    advance(ofMinutes(61));
    assertThat(deadLetters()).containsExactly("No callback came in time: unpaid");
    deliver(0, "late");
    operations().deadLetters().retry("sum", ALL);
    drain();
    assertThat(notes()).containsExactly("late");
  }

  @Test
  void aChangeThatAwaitsOutlivesANarrowerCondition() {
    start(sums().handle(this::pay));
    insert(1, 1, 1);
    drain();
    engine.close();
    start(sums().when("NEW.a > 5").handle(this::pay));
    deliver(0, "paid");
    eventually(() -> assertThat(notes()).containsExactly("paid"));
  }

  @Test
  void aNewlyWatchedColumnDoesNotRepeatTheStepsOfAChangeThatAwaits() {
    Trigger<Row> narrow = repeatable().watch("a").columns("a").handle(this::pay);
    start(narrow);
    insert(1, 1, 1);
    drain();
    engine.close();
    start(narrow.watch("a", "b"));
    deliver(0, "paid");
    eventually(() -> assertThat(deadLetters()).singleElement().asString().contains("without b"));
    operations().deadLetters().retry("sum", ALL);
    drain();
    assertThat(notes()).containsExactly("paid");
    assertThat(tokens).hasSize(1);
  }

  @Test
  void aLetterWithStepsIsKeptOnceALaterChangeIsDone() {
    start(sums().handle(this::pay));
    insert(1, 1, 1);
    advance(ofMinutes(61));
    db.execute("UPDATE sums SET a = 2");
    drain();
    deliver(1, "new");
    drain();
    deliver(0, "old");
    assertThat(operations().deadLetters().retry("sum", ALL)).isZero();
    assertThat(operations().deadLetters().retryLate("sum", ALL)).isOne();
    drain();
    assertThat(runs()).containsExactly(RunStatus.SUPERSEDED, RunStatus.DONE);
    assertThat(notes()).containsExactly("new");
  }

  @Test
  void aRedeliveryKeepsItsCallback() {
    start(sums().handle(this::pay));
    insert(1, 1, 1);
    drain();
    deliver(0, "paid");
    drain();
    operations().history().redeliver("sum", calls.get(0).id());
    drain();
    assertThat(tokens).hasSize(2).containsOnly(tokens.get(0));
    assertThat(status().pending()).isZero();
  }

  @Test
  void twoChangesCannotAwaitOneReference() {
    start(sums().handle(change -> Outcome.awaitCallback(ofHours(1)).reference("same")));
    insertRange(1, 3);
    drain();
    assertThat(status().awaiting()).isOne();
    assertThat(deadLetters()).hasSize(2).allMatch(error -> error.contains("the same reference"));
  }

  @Test
  void aLetterIsNotRetriedBehindALaterChangeThatHasBegun() {
    start(
        Trigger.named("sum")
            .table("sums")
            .watch("a")
            .handle(change -> number(change, "a") == 1 ? Outcome.fail("no") : pay(change)));
    insert(1, 1, 1);
    db.execute("UPDATE sums SET a = 2");
    drain();
    assertThat(operations().deadLetters().retry("sum", ALL)).isZero();
    assertThat(deadLetters()).singleElement().asString().contains("retryLate");
  }

  @Test
  void namedCallbacksMayComeInAnyOrder() {
    start(
        sums()
            .handle(
                change -> {
                  change.step(
                      "send",
                      Boolean.class,
                      key ->
                          tokens.addAll(
                              List.of(change.callbackToken("a"), change.callbackToken("b"))));
                  for (String name : List.of("a", "b")) {
                    if (change.callback(name).isEmpty()) {
                      return Outcome.awaitCallback(ofHours(1)).named(name);
                    }
                  }
                  return Outcome.update(
                      "note",
                      change.callback("a").orElseThrow() + change.callback("b").orElseThrow());
                }));
    insert(1, 1, 1);
    drain();
    deliver(1, "B");
    drain();
    assertThat(operations().history().timeline("sum", 1).waitingFor())
        .isEqualTo("a callback for \"a\"");
    deliver(0, "A");
    drain();
    assertThat(notes()).containsExactly("AB");
  }

  @Test
  void anEventBeforeItsChangeIsKeptUntilRetentionTakesIt() {
    start(sums().handle(this::pay));
    assertThat(
            List.of(byReference(1, "first"), byReference(1, "second"), byReference(9, "nobody's")))
        .containsExactly(Receipt.ACCEPTED, Receipt.REPEAT, Receipt.ACCEPTED);
    insert(1, 1, 1);
    drain();
    assertThat(notes()).containsExactly("first");
    assertThat(byReference(1, "third")).isEqualTo(Receipt.REPEAT);
    engine.close();
    clock.advance(Duration.ofDays(8));
    start(sums().handle(this::pay));
    eventually(() -> assertThat(count("afterword_reference")).isZero());
  }

  @Test
  void awaitingWhatHasComeIsADeadLetterAndNoLoop() {
    start(
        sums()
            .handle(
                change -> {
                  tokens.add(change.callbackToken());
                  return Outcome.awaitCallback(ofHours(1));
                }));
    insert(1, 1, 1);
    drain();
    deliver(0, "here");
    drain();
    assertThat(tokens).hasSize(2);
    assertThat(deadLetters()).singleElement().asString().contains("that has come");
  }
}
