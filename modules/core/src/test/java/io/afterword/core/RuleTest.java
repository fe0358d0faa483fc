package io.afterword.core;

import static io.afterword.core.RunStatus.DONE;
import static io.afterword.core.RunStatus.SUPERSEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Run;
import io.afterword.core.operations.Timeline;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rule for results, row by row of its table. */
class RuleTest extends OnEachDatabase {
  private static final String PAID = "NEW.a = 1 AND (OLD.a IS NULL OR OLD.a <> 1)";

  private final Hold hold = new Hold();

  private static Trigger<Row> onInsert() {
    return Trigger.named("sum").table("sums").columns("a", "b").writes("total", "note");
  }

  private Outcome approve(Change<Row> change) {
    return ((Outcome.Update) add(change)).and("note", "approved");
  }

  private void duringTheCall(Trigger<Row> trigger, String... statements) throws Exception {
    start(trigger.handle(hold.around(this::approve)));
    insert(1, 1, 1);
    hold.awaitCall();
    Arrays.stream(statements).forEach(db::execute);
    hold.release();
    advance(Duration.ofSeconds(5));
  }

  private List<String> rows() {
    return db.strings("SELECT CONCAT_WS(' ', id, total, note) FROM sums ORDER BY id");
  }

  private Timeline timeline() {
    return engine.operations().history().timeline("sum", 1);
  }

  @Test
  void anEditedColumnIsLeftAndTheOthersAreWritten() throws Exception {
    duringTheCall(onInsert(), "UPDATE sums SET note = 'cancelled'");

    assertThat(rows()).containsExactly("1 2 cancelled");
    Run run = timeline().entries().get(0).run();
    assertThat(run.status()).isEqualTo(DONE);
    assertThat(run.summary()).contains("note");
    assertThat(run.written()).containsOnlyKeys("total");
  }

  @Test
  void anEditThatWasUndoneCountsToo() throws Exception {
    duringTheCall(onInsert(), "UPDATE sums SET note = 'cancelled'", "UPDATE sums SET note = NULL");

    assertThat(rows()).containsExactly("1 2");
  }

  @Test
  void anEditIsLeftWhereverItsRowMoves() throws Exception {
    duringTheCall(onInsert(), "UPDATE sums SET id = 2, note = 'mine'", "UPDATE sums SET id = 3");

    assertThat(rows()).containsExactly("3 2 mine");
  }

  @Test
  void aCounterIsNotRaisedIfEveryColumnIsLeft() throws Exception {
    duringTheCall(onInsert().increments("hits"), "UPDATE sums SET note = 'mine', total = 9");

    assertThat(rows()).containsExactly("1 9 mine");
    assertThat(db.number("SELECT hits FROM sums")).isZero();
  }

  @Test
  void anOverwrittenColumnIsWrittenRegardless() throws Exception {
    duringTheCall(onInsert().overwrites("total"), "UPDATE sums SET note = 'mine', total = 9");

    assertThat(rows()).containsExactly("1 2 mine");
  }

  @Test
  void overwritesMustBeAmongTheWrites() {
    assertThatThrownBy(() -> start(onInsert().overwrites("b").handle(this::add)))
        .isInstanceOf(StartupException.class)
        .hasMessageContaining("overwrites names column b");
  }

  @Test
  void anEditMadeWithAChangeComesBeforeItsResult() throws Exception {
    duringTheCall(sums(), "UPDATE sums SET a = 5, note = 'pending'");

    assertThat(rows()).containsExactly("1 6 approved");
  }

  @Test
  void aDeadLettersMarkLeavesAnEditAndSoDoesItsRetry() throws Exception {
    AtomicBoolean fixed = new AtomicBoolean();
    start(
        onInsert()
            .onDeadLetter(error -> Outcome.update("note", "failed"))
            .handle(hold.around(change -> fixed.get() ? approve(change) : Outcome.fail("no"))));
    insert(1, 1, 1);
    hold.awaitCall();
    insert(2, 1, 1);
    db.execute("UPDATE sums SET note = 'cancelled' WHERE id = 1");
    hold.release();
    drain();
    assertThat(rows()).containsExactly("1 cancelled", "2 failed");

    fixed.set(true);
    engine.operations().deadLetters().retry("sum", Filter.all());
    drain();

    assertThat(rows()).containsExactly("1 2 cancelled", "2 2 approved");
  }

  @Test
  void theColumnsOfATransactionFollowTheRuleAndItsWorkAlwaysRuns() throws Exception {
    start(
        sums()
            .handle(
                hold.around(
                    change ->
                        new Outcome.Transaction(
                            ((Outcome.Transaction) hit(change)).work(),
                            Map.of("note", "done"),
                            null))));
    insert(1, 1, 1);
    hold.awaitCall();
    insert(2, 1, 1);
    db.execute("UPDATE sums SET note = 'cancelled' WHERE id = 1");
    hold.release();
    drain();

    assertThat(rows()).containsExactly("1 cancelled", "2 done");
    assertThat(db.strings("SELECT hits FROM sums")).containsExactly("1", "1");
  }

  @Test
  void aRepeatableTriggerFillsAnErasedResultAndLeavesTheRest() throws Exception {
    duringTheCall(onInsert().repeatable(true));

    db.execute("UPDATE sums SET total = NULL, note = 'cancelled'");
    drain();

    assertThat(rows()).containsExactly("1 2 cancelled");
    assertThat(runs()).containsExactly(DONE, DONE);
    assertThat(timeline().erased()).isEmpty();
  }

  @Test
  void anErasureUnderADeadLetterIsLeftToItsRetry() {
    AtomicBoolean fixed = new AtomicBoolean();
    start(
        sums()
            .repeatable(true)
            .onDeadLetter(error -> Outcome.update("note", "failed").and("total", -1))
            .handle(change -> fixed.get() ? approve(change) : Outcome.fail("no")));
    insert(1, 1, 1);
    drain();
    fixed.set(true);
    db.execute("UPDATE sums SET total = NULL");
    drain();
    assertThat(calls).isEmpty();

    engine.operations().deadLetters().retry("sum", Filter.all());
    drain();

    assertThat(rows()).containsExactly("1 2 approved");
  }

  @Test
  void aResultIsWithheldFromARowThatMayHaveBeenReplacedInAGap() throws Exception {
    start(sums().when(PAID).handle(hold.around(this::approve)));
    insert(1, 1, 1);
    hold.awaitCall();
    engine.operations().triggers().stopCapture("sum");
    db.execute("DELETE FROM sums");
    insert(1, 0, 0);
    engine.operations().triggers().startCapture("sum");
    hold.release();
    drain();

    assertThat(rows()).containsExactly("1");
    assertThat(deadLetters()).singleElement().asString().contains("gap");
  }

  @Test
  void andIfAnEditedColumnHasBeenRenamed() {
    builder().trigger(sums().handle(this::add)).install();
    insert(1, 1, 1);
    db.execute("UPDATE sums SET note = 'mine'");
    db.execute("ALTER TABLE sums RENAME COLUMN note TO remark");
    start(sums().writes("remark").handle(change -> Outcome.update("remark", "ours")));
    drain();

    assertThat(db.strings("SELECT remark FROM sums")).containsExactly("mine");
    assertThat(deadLetters()).singleElement().asString().contains("column note");
  }

  @Test
  void anyOtherTriggerShowsTheErasureOnTheTimeline() throws Exception {
    duringTheCall(sums());

    db.execute("UPDATE sums SET a = 1, b = 1, total = NULL, note = NULL");
    drain();

    assertThat(calls).hasSize(1);
    assertThat(timeline().erased()).containsExactly("total", "note");
  }

  @Test
  void anEventIsCalledOnceAndWrittenThoughAWatchedColumnChanged() throws Exception {
    duringTheCall(sums().when(PAID), "UPDATE sums SET b = 10");

    assertThat(calls).hasSize(1);
    assertThat(runs()).containsExactly(DONE);
    assertThat(totals()).containsExactly("2");
  }

  @Test
  void anEventGivesWayToALaterEvent() throws Exception {
    duringTheCall(sums().when(PAID), "UPDATE sums SET a = 0", "UPDATE sums SET a = 1, b = 10");

    assertThat(runs()).containsExactly(SUPERSEDED, DONE);
    assertThat(totals()).containsExactly("11");
  }

  @Test
  void anEventsResultFollowsItsRow() throws Exception {
    duringTheCall(sums().when(PAID), "UPDATE sums SET id = 2");

    assertThat(calls).hasSize(1);
    assertThat(rows()).containsExactly("2 2 approved");
  }

  @Test
  void valuesThatNoChangeCapturedGetOneNow() throws Exception {
    start(sums().handle(hold.around(this::add)));
    insert(1, 1, 1);
    hold.awaitCall();
    engine.operations().triggers().stopCapture("sum");
    db.execute("UPDATE sums SET a = 10");
    hold.release();
    advance(Duration.ofSeconds(5));

    assertThat(runs()).containsExactly(SUPERSEDED, DONE);
    assertThat(totals()).containsExactly("11");
  }

  @ParameterizedTest
  @CsvSource({"1, TRUE", "5, TRUE", "5, NEW.a = 1"})
  void aRowThatTakesATruncatedRowsKeyDoesNotGetItsResult(int a, String when) throws Exception {
    start(
        onInsert()
            .when(when)
            .handle(hold.around(change -> calls.isEmpty() ? approve(change) : Outcome.done())));
    insert(1, 1, 1);
    hold.awaitCall();
    db.execute("TRUNCATE TABLE sums");
    insert(1, a, 1);
    hold.release();
    advance(Duration.ofSeconds(5));

    assertThat(rows()).containsExactly("1");
    assertThat(runs()).startsWith(SUPERSEDED);
  }

  @Test
  void norDoesItWhenItsInsertIsFarBackInTheOutbox() {
    Trigger<Row> trigger =
        onInsert().handle(change -> number(change, "b") == 1 ? add(change) : Outcome.done());
    builder().trigger(trigger).install();
    insertRange(1, 4000);
    db.execute("CREATE TABLE reload AS SELECT * FROM sums");
    db.execute("TRUNCATE TABLE sums");
    db.execute("INSERT INTO sums (id, a, b) SELECT id, a, 2 FROM reload");
    start(trigger);
    advance(Duration.ofSeconds(5));

    assertThat(calls).hasSize(4000);
    assertThat(count("sums WHERE total IS NOT NULL")).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "NEW.hits"})
  void norWhenItHasTheVerySameValues(String orderBy) {
    Set<Long> called = ConcurrentHashMap.newKeySet();
    Trigger<Row> trigger =
        onInsert().handle(change -> called.add(id(change)) ? add(change) : Outcome.done());
    TriggerSettings settings = orderBy.isEmpty() ? settings() : settings().orderBy(orderBy);
    builder().settings(settings).trigger(trigger).install();
    int rows = orderBy.isEmpty() ? 4000 : 300;
    insertRange(1, rows);
    db.execute("TRUNCATE TABLE sums");
    insertRange(1, rows);
    start(trigger, settings);
    advance(Duration.ofSeconds(5));

    assertThat(calls).hasSize(rows);
    assertThat(count("sums WHERE total IS NOT NULL")).isZero();
  }

  @Test
  void norAfterAnEarlierSearchHasFoundNoTruncation() throws Exception {
    Trigger<Row> trigger =
        onInsert()
            .handle(
                change ->
                    number(change, "b") == 9
                        ? Outcome.done()
                        : id(change) == 2 ? hold.around(this::add).handle(change) : add(change));
    TriggerSettings ordered = settings().orderBy("NEW.id + NEW.b * 10");
    builder().settings(ordered).trigger(trigger).install();
    insertRange(1, 2);
    db.execute("UPDATE sums SET b = 5");
    start(trigger, ordered);
    eventually(() -> assertThat(runs()).hasSize(1));
    db.execute("TRUNCATE TABLE sums");
    insert(2, 2, 9);
    eventually(() -> assertThat(db.runs() + count("afterword_waiting")).isEqualTo(2));
    hold.release();
    advance(Duration.ofSeconds(5));

    assertThat(rows()).containsExactly("2");
  }

  @Test
  void twoTriggersThatWatchEverythingDoNotFeedEachOther() {
    AtomicInteger answers = new AtomicInteger();
    Trigger<Row> all = Trigger.named("sum").table("sums").watch("*");
    start(
        builder()
            .trigger(
                all.writes("total")
                    .handle(change -> Outcome.update("total", answers.incrementAndGet())))
            .trigger(
                Trigger.named("other")
                    .table("sums")
                    .watch("*")
                    .writes("note")
                    .handle(
                        hold.around(
                            change -> Outcome.update("note", "n" + answers.incrementAndGet())))));
    insert(1, 1, 1);
    eventually(() -> assertThat(totals()).containsExactly("1"));
    hold.release();
    drain();

    assertThat(rows()).containsExactly("1 1 n2");
    assertThat(runs()).containsExactly(DONE, DONE);
  }

  @Test
  void aNamedColumnIsWatchedWhoeverWritesItAndSoIsAWritersEdit() {
    List<String> seen = new CopyOnWriteArrayList<>();
    Handler<Row> note =
        change -> {
          seen.add(change.trigger() + " " + change.row().get("total"));
          return Outcome.done();
        };
    start(
        builder()
            .trigger(sums().handle(this::add))
            .trigger(
                Trigger.named("named")
                    .table("sums")
                    .on(Operation.UPDATE)
                    .watch("*", "total")
                    .handle(note))
            .trigger(
                Trigger.named("all").table("sums").on(Operation.UPDATE).watch("*").handle(note)));
    insert(1, 1, 1);
    drain();
    db.execute("UPDATE sums SET total = 7");
    drain();

    assertThat(seen).containsExactlyInAnyOrder("named 2", "named 7", "all 7");
  }
}
