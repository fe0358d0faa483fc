package io.afterword.core.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Origin;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Db;
import io.afterword.core.Hold;
import io.afterword.core.RunStatus;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RetentionTest extends OperationsCase {
  private static final Duration WEEK = Duration.ofDays(7);

  @Test
  void everyTableShrinksBackButDeadLettersAndPendingWorkStay() {
    Trigger<Row> trigger =
        repeatable()
            .handle(
                change ->
                    id(change) == 9001
                        ? Outcome.retryAfter(Duration.ofDays(365))
                        : id(change) == 9000 ? Outcome.fail("no") : add(change));
    install(trigger);
    insertRange(9000, 9001);
    insertRange(1, 100);
    for (int i = 0; i < 20; i++) {
      db.execute("UPDATE sums SET b = b + 1 WHERE id <= 100");
    }
    insertRange(1001, 2000);
    start(trigger);
    drain();
    db.execute("DELETE FROM sums WHERE id BETWEEN 1001 AND 9000");
    assertThat(count("afterword_outbox WHERE lane < 0")).isEqualTo(1001);

    clock.advance(WEEK.plusHours(1));
    eventually(
        () -> {
          assertThat(runs()).containsExactly(RunStatus.DEAD);
          assertThat(count("afterword_journal")).isEqualTo(3);
          assertThat(count("afterword_outbox WHERE lane <> 0")).as("the dead letter's").isOne();
        });
    assertThat(count("afterword_waiting")).isEqualTo(2);
    assertThat(count("afterword_attempt")).isOne();
    Jobs.Estimate estimate = operations().jobs().estimate(JobRequest.replay("sum", ALL));
    assertThat(estimate.changes()).isZero();
    assertThat(estimate.prunedUntil()).isNotNull();
    assertThat(operations().jobs().estimate(JobRequest.replay("sum", ALL.from(mark()))))
        .isEqualTo(new Jobs.Estimate(0, 0, null));

    // A pruned mailbox recovers, and the old dead letter stays off the new row with its key.
    engine.close();
    calls.clear();
    start(repeatable().handle(this::add));
    insert(9000, 9000, 1);
    operations().deadLetters().retry("sum", ALL);
    drain();
    assertThat(calls).hasSize(1);
    assertThat(runs()).containsExactly(RunStatus.SUPERSEDED, RunStatus.DONE);
  }

  @Test
  void aChangeThatEndedLateKeepsNoOlderRunsAlive() {
    start(
        sums().handle(c -> id(c) == 1 && calls.size() < 9 ? Outcome.retryAfter(WEEK) : add(c)),
        settings().mailboxes(1).concurrency(1));
    insertRange(1, 10);
    advance(WEEK.plusHours(1));

    eventually(
        () -> assertThat(db.strings("SELECT row_key FROM afterword_run")).containsExactly("1"));
  }

  @Test
  void keepsTheLatestRunsByCountButNoneGoesBeforeItsBatchHasSettled() throws Exception {
    Hold hold = new Hold();
    Handler<Row> held = hold.around(this::hit);
    TriggerSettings settings = settings().mailboxes(1).retention(WEEK, 10);
    Trigger<Row> trigger = repeatable().handle(c -> id(c) == 101 ? held.handle(c) : hit(c));
    start(trigger, settings);
    insertRange(1, 100);
    drain();
    insertRange(101, 150);
    hold.awaitCall();
    eventually(() -> assertThat(runs()).hasSize(10 + 49));

    engine.halt();
    db.execute("DELETE FROM afterword_node");
    start(trigger, settings);
    drain();
    assertThat(count("sums WHERE hits = 1")).isEqualTo(150);
    assertThat(calls).hasSize(150);
  }

  @Test
  void aRunStaysWhileARecheckFarBehindItNeedsItToAvoidASecondCall() throws Exception {
    Hold hold = new Hold();
    Handler<Row> held = hold.around(this::add);
    Trigger<Row> trigger = sums().handle(c -> id(c) == 6000 ? held.handle(c) : add(c));
    TriggerSettings settings = settings().mailboxes(1).concurrency(1).timeout(WEEK);
    builder().settings(settings).trigger(trigger).install();
    insertRange(1, 3000);
    db.execute("UPDATE sums SET b = 2 WHERE id = 2");
    insertRange(3001, 11_000);
    start(trigger, settings);
    hold.awaitCall();
    assertThat(count("afterword_outbox WHERE position > 0")).as("the recheck").isOne();

    clock.advance(WEEK.plusHours(1));
    eventually(() -> assertThat(count("afterword_run WHERE row_key = '1'")).isZero());
    hold.release();
    drain();

    assertThat(calls).filteredOn(change -> id(change) == 2).hasSize(2);
  }

  @Test
  void failedAttemptsAndSnapshotsGoWithTheirRuns() {
    start(sums().handle(change -> change.attempt() == 1 ? null : add(change)));
    insertRange(1, 30);
    advance(Duration.ofMinutes(1));
    assertThat(count("afterword_attempt")).isEqualTo(30);

    clock.advance(WEEK.plusHours(1));

    eventually(
        () -> {
          assertThat(db.runs() + count("afterword_attempt")).isZero();
          assertThat(count("afterword_snapshot")).isEqualTo(3);
        });
    assertThat(count("sums WHERE total = a + b")).isEqualTo(30);
  }

  @Test
  void aDeadLetterThatOutlivesALaterRunDoesNotRepeatItsCall() {
    start(sums().handle(change -> number(change, "a") == 1 ? Outcome.fail("no") : add(change)));
    insert(1, 1, 1);
    drain();
    db.execute("UPDATE sums SET a = 5");
    advance(WEEK.plusHours(1));
    eventually(() -> assertThat(runs()).containsExactly(RunStatus.DEAD));

    operations().deadLetters().retry("sum", ALL);
    drain();

    assertThat(runs()).containsExactly(RunStatus.SUPERSEDED);
    assertThat(calls).hasSize(1);
  }

  @Test
  void aTriggerThatCannotReplayKeepsItsRunsButOnlyItsLatestImages() {
    db.execute("CREATE TABLE docs (id VARCHAR(9) PRIMARY KEY, body MEDIUMTEXT)");
    start(docs(), TriggerSettings.defaults());
    editDocument(300, 100_000);

    eventually(() -> assertThat(journalBytes()).isLessThan(7 << 20));
    assertThat(runs()).hasSize(300);
    assertThat(operations().history().timeline("docs", "Abe").entries())
        .as("the latest change still shows its values")
        .anySatisfy(
            entry -> {
              assertThat(entry.after()).isNotNull();
              assertThat(entry.after().get("body", String.class)).startsWith("300x");
            });
  }

  @ParameterizedTest
  @ValueSource(ints = {100_000, 300_000})
  void beyondItsBytesARepeatableTriggerLosesItsOldestRunsAndReplaysTheRest(int length) {
    db.execute("CREATE TABLE docs (id VARCHAR(9) PRIMARY KEY, body MEDIUMTEXT)");
    start(docs().repeatable(true), settings().mailboxes(1).retentionBytes(4 << 20));
    editDocument(30, length);

    eventually(
        () ->
            assertThat(
                    journalBytes()
                        + db.number("SELECT SUM(OCTET_LENGTH(content)) FROM afterword_value"))
                .isLessThan(3 << 20));
    assertThat(operations().jobs().estimate(JobRequest.replay("docs", ALL)).prunedUntil())
        .isNotNull();
    finish(JobRequest.replay("docs", ALL));
    assertThat(calls(Origin.REPLAY)).isNotEmpty().noneMatch(Change::incomplete);
  }

  @Test
  void aRowWhoseImagesAreGoneIsForgottenUnderAnySpellingOfItsKey() {
    assumeTrue(kind == Db.MARIADB, "On H2 a key has one spelling");
    db.execute("CREATE TABLE docs (id VARCHAR(9) PRIMARY KEY, body MEDIUMTEXT)");
    start(docs(), settings().mailboxes(1).retentionBytes(1));
    db.execute("INSERT INTO docs VALUES ('Abe', ''), ('Ab e', '')");
    db.execute("DELETE FROM docs");
    drain();
    eventually(
        () ->
            assertThat(count("afterword_run JOIN afterword_journal ON sequence_number = event"))
                .isZero());

    operations().history().forget("docs", "abe");

    assertThat(db.strings("SELECT row_key FROM afterword_run"))
        .containsExactlyInAnyOrder("", "Ab e");
  }

  private Trigger<Row> docs() {
    return Trigger.named("docs")
        .table("docs")
        .watch("body")
        .handle(
            change -> {
              if (change.origin() == Origin.REPLAY) {
                calls.add(change);
              }
              return Outcome.done();
            });
  }

  private void editDocument(int versions, int length) {
    db.execute("INSERT INTO docs VALUES ('Abe', REPEAT('x', ?))", length);
    for (int i = 2; i <= versions; i++) {
      db.execute("UPDATE docs SET body = CONCAT(?, REPEAT('x', ?))", "" + i, length);
    }
    drain();
  }

  private long journalBytes() {
    return db.number("SELECT SUM(OCTET_LENGTH(event_payload)) FROM afterword_journal");
  }
}
