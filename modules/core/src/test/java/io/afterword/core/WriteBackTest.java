package io.afterword.core;

import static io.afterword.core.RunStatus.DONE;
import static io.afterword.core.RunStatus.SUPERSEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import java.io.IOException;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Order, staleness and loops. */
class WriteBackTest extends OnEachDatabase {
  private final Hold hold = new Hold();

  private static Trigger<Row> onInsert() {
    return Trigger.named("sum").table("sums").columns("a", "b").writes("total");
  }

  private void duringTheCall(Trigger<Row> trigger, String... statements) throws Exception {
    start(trigger.handle(hold.around(this::add)));
    insert(1, 1, 1);
    hold.awaitCall();
    Arrays.stream(statements).forEach(db::execute);
    hold.release();
    advance(Duration.ofSeconds(5));
  }

  @Test
  void aResultForOldValuesIsSuperseded() throws Exception {
    duringTheCall(sums(), "UPDATE sums SET a = 10");
    assertThat(runs()).containsExactly(SUPERSEDED, DONE);
    assertThat(calls).hasSize(2);
    assertThat(totals()).containsExactly("11");
  }

  @Test
  void aDeletedRowDoesNotComeBack() throws Exception {
    duringTheCall(sums(), "DELETE FROM sums");
    assertThat(runs()).containsExactly(SUPERSEDED);
    assertThat(totals()).isEmpty();
  }

  @Test
  void aResultStaysOffANewRowWithTheSameKey() throws Exception {
    duringTheCall(
        onInsert().when("NEW.a = 1"),
        "DELETE FROM sums",
        "INSERT INTO sums (id, a, b) VALUES (1, 5, 5)");
    assertThat(runs()).containsExactly(SUPERSEDED);
    assertThat(totals()).containsOnlyNulls();
  }

  @Test
  void anEditDoesNotSupersedeAnInsertOnlyResult() throws Exception {
    duringTheCall(onInsert(), "UPDATE sums SET a = 10");
    assertThat(runs()).containsExactly(DONE);
    assertThat(totals()).containsExactly("2");
  }

  @Test
  void anInsertsResultFollowsItsRowToANewKey() throws Exception {
    duringTheCall(
        onInsert(),
        "UPDATE sums SET id = 2",
        "UPDATE sums SET id = 3",
        "INSERT INTO sums (id, a, b) VALUES (1, 5, 5)");
    assertThat(calls).hasSize(2);
    assertThat(totals()).containsExactly("10", "2");
  }

  @Test
  void aChangedKeyIsAnUpdateThatWaitsForTheRowsEarlierChanges() throws Exception {
    start(sums().handle(hold.around(this::add)));
    insert(1, 1, 1);
    hold.awaitCall();
    db.execute("UPDATE sums SET id = 2");
    eventually(() -> assertThat(count("afterword_waiting")).isOne());
    hold.release();
    advance(Duration.ofSeconds(5));
    assertThat(calls)
        .extracting(change -> change.operation() + " " + id(change))
        .containsExactly("INSERT 1", "UPDATE 2");
    assertThat(totals()).containsExactly("2");
  }

  @Test
  void aRowThatNoLongerMatchesIsNotHandledAgain() throws Exception {
    duringTheCall(sums().when("NEW.a < 5"), "UPDATE sums SET a = 10");
    assertThat(runs()).containsExactly(SUPERSEDED);
    assertThat(calls).hasSize(1);
  }

  @Test
  void oneRowsCallsKeepTheirOrderThroughFailuresAndNeverOverlap() throws Exception {
    AtomicInteger running = new AtomicInteger();
    AtomicInteger overlaps = new AtomicInteger();
    start(
        sums()
            .handle(
                change -> {
                  if (id(change) == 2) {
                    return Outcome.done();
                  }
                  overlaps.addAndGet(running.getAndIncrement());
                  Outcome outcome = hold.around(this::hit).handle(change);
                  running.decrementAndGet();
                  if (number(change, "a") == 3 && change.attempt() <= 2) {
                    throw new IOException("not yet");
                  }
                  return outcome;
                }),
        settings().mailboxes(1));
    insert(1, 1, 0);
    hold.awaitCall();
    for (int a = 2; a <= 50; a++) {
      db.execute("UPDATE sums SET a = ?", a);
    }
    // Older changes are called first, so once this one has ended the others have had their chance.
    insert(2, 0, 0);
    eventually(() -> assertThat(runs()).isNotEmpty());
    assertThat(overlaps).as("calls beside the one that is held").hasValue(0);
    hold.release();
    advance(Duration.ofMinutes(1));
    advance(Duration.ofMinutes(1));
    List<Long> expected = new ArrayList<>(LongStream.rangeClosed(1, 50).boxed().toList());
    expected.addAll(2, List.of(3L, 3L));
    assertThat(calls).extracting(change -> number(change, "a")).isEqualTo(expected);
    assertThat(overlaps).hasValue(0);
    assertThat(db.number("SELECT hits FROM sums WHERE id = 1")).isEqualTo(50);
  }

  @Test
  void aLockedRowDelaysNoOtherAndLandsWithoutASecondCall() throws Exception {
    builder().trigger(sums().handle(this::add)).install();
    insertRange(1, 100);
    Connection application = begin("UPDATE sums SET note = 'mine' WHERE id = 50");
    start(sums().handle(this::add));
    advance(Duration.ofMinutes(1));
    assertThat(count("sums WHERE total IS NOT NULL")).isEqualTo(99);
    application.commit();
    advance(Duration.ofSeconds(3));
    assertThat(count("sums WHERE total = a + b")).isEqualTo(100);
    assertThat(calls).hasSize(100);
  }

  @Test
  void aWriteBackDoesNotFireItsOwnTrigger() {
    start(
        sums().writes("a").handle(change -> Outcome.update("a", number(change, "a") + 1)),
        settings().manual(true));
    insertRange(1, 5);

    assertThat(drain()).as("one change for each insert").isEqualTo(5);
    assertThat(runs()).hasSize(5);
    assertThat(count("sums WHERE a = id + 1")).isEqualTo(5);
  }

  @Test
  void aFiniteChainCompletesAndACycleEndsAsADeadLetter() {
    start(
        builder()
            .trigger(
                Trigger.named("ping")
                    .table("sums")
                    .watch("a")
                    .writes("b")
                    .handle(change -> Outcome.update("b", number(change, "a") + 1)))
            .trigger(
                Trigger.named("pong")
                    .table("sums")
                    .on(Operation.UPDATE)
                    .watch("b")
                    .writes("a")
                    .when("NEW.id = 2 OR NEW.b < 10")
                    .handle(change -> Outcome.update("a", number(change, "b") + 1))));
    insert(1, 0, 0);
    insert(2, 0, 0);
    drain();
    assertThat(db.number("SELECT b FROM sums WHERE id = 1")).isEqualTo(11);
    assertThat(deadLetters()).singleElement().asString().contains("feed each other");
  }

  @Test
  void aResultReachesNoOtherRowJustAfterThePrimaryKeyWasWidened() {
    assumeTrue(kind != Db.H2, "H2 has no drift repair");
    start(sums().handle(this::add));
    insert(1, 1, 1);
    drain();

    db.execute(
        "ALTER TABLE sums DROP %s, ADD PRIMARY KEY (id, hits)"
            .formatted(kind == Db.POSTGRES ? "CONSTRAINT sums_pkey" : "PRIMARY KEY"));
    db.execute("INSERT INTO sums (id, a, b, hits) VALUES (1, 7, 1, 1)");

    eventually(
        () -> {
          clock.advance(Duration.ofSeconds(1));
          assertThat(db.runs()).isEqualTo(2);
        });
    assertThat(db.strings("SELECT total FROM sums WHERE hits = 0")).containsExactly("2");
    assertThat(runs().get(1)).isNotEqualTo(RunStatus.SUPERSEDED);
  }
}
