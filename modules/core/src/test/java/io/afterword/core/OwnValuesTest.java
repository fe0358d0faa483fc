package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.operations.Filter;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** A change reaches its handler with the values that it had. */
class OwnValuesTest extends OnEachDatabase {
  private static final int LARGE = 300_000;

  private final List<String> ledger = new CopyOnWriteArrayList<>();

  record Sum(long id, int a, int hits) {}

  private Trigger<Row> ledger(Function<Change<Row>, Object> entry) {
    return Trigger.named("sum")
        .table("sums")
        .on(Operation.values())
        .watch("*")
        .handle(
            change -> {
              calls.add(change);
              ledger.add(change.operation() + " " + id(change) + " " + entry.apply(change));
              return Outcome.done();
            });
  }

  private void addBody() {
    db.execute("ALTER TABLE sums ADD body " + (kind == Db.H2 ? "VARCHAR" : "LONGTEXT"));
  }

  private static String body(Row row) {
    String body = row == null ? null : row.get("body", String.class);
    return body == null ? "-" : body.charAt(0) + "" + body.length();
  }

  @Test
  void afterAColumnWasAdded() {
    Trigger<Row> trigger =
        ledger(change -> change.row().get("a") + (change.row().has("c") ? " with c" : ""));
    builder().trigger(trigger).install();
    insertRange(1, 2);
    db.execute("UPDATE sums SET a = a + 10");
    db.execute("DELETE FROM sums WHERE id = 2");
    db.execute("ALTER TABLE sums ADD c INT DEFAULT 7 NOT NULL");
    start(trigger);
    drain();

    assertThat(ledger)
        .containsExactlyInAnyOrder(
            "INSERT 1 1", "INSERT 2 2", "UPDATE 1 11", "UPDATE 2 12", "DELETE 2 12");
    assertThat(calls)
        .filteredOn(call -> call.operation() == Operation.UPDATE)
        .allMatch(call -> call.before() != null && call.changedColumns().equals(Set.of("a")));
  }

  @Test
  void whenItsRowIsLarge() throws Exception {
    addBody();
    start(
        ledger(
            change ->
                body(change.before())
                    + " "
                    + body(change.row())
                    + " "
                    + change.row().get("a")
                    + " "
                    + change.incomplete()));
    begin(
            "INSERT INTO sums (id, a, body) VALUES (1, 1, REPEAT('a', %1$s)), (2, 1, REPEAT('é', %1$s))"
                .formatted(LARGE),
            "UPDATE sums SET body = REPEAT('b', %s) WHERE id = 1".formatted(LARGE),
            "UPDATE sums SET a = NULL WHERE id = 1",
            "UPDATE sums SET body = 'small', id = 3 WHERE id = 1",
            "DELETE FROM sums WHERE id = 2")
        .commit();
    advance(Duration.ofSeconds(5));

    assertThat(ledger)
        .containsExactlyInAnyOrder(
            "INSERT 1 - a300000 1 false",
            "INSERT 2 - é300000 1 false",
            "UPDATE 1 a300000 b300000 1 false",
            "UPDATE 1 b300000 b300000 null false",
            "UPDATE 3 b300000 s5 null false",
            "DELETE 2 - é300000 1 false");
  }

  @Test
  void largeValuesOutliveADeadLetterAndNothingElse() {
    addBody();
    AtomicBoolean fixed = new AtomicBoolean();
    start(
        sums()
            .watch("body")
            .handle(
                change ->
                    fixed.get() || id(change) > 1
                        ? Outcome.update("note", body(change.row()))
                        : Outcome.fail("no")));
    db.execute(
        "INSERT INTO sums (id, body) VALUES (1, REPEAT('a', %1$s)), (2, REPEAT('b', %1$s)), (3, REPEAT('c', %1$s))"
            .formatted(LARGE));
    advance(Duration.ofHours(2));
    eventually(() -> assertThat(count("afterword_value WHERE trigger_id > 0")).isEqualTo(2));

    fixed.set(true);
    engine.operations().deadLetters().retry("sum", Filter.all());
    drain();
    assertThat(db.strings("SELECT note FROM sums ORDER BY id"))
        .containsExactly("a300000", "b300000", "c300000");

    engine.operations().history().forget("sums", 1);
    assertThat(count("afterword_value WHERE trigger_id > 0")).isZero();
  }

  @Test
  void aColumnThatTheTriggerHasSinceNamedIsNullAndTheRowIsHandledAfresh() {
    builder().trigger(sums().watch("a").handle(this::add)).install();
    insert(1, 1, 1);
    db.execute("UPDATE sums SET b = 5");
    start(
        sums()
            .handle(
                change -> {
                  ledger.add(change.row().get("b") + " " + change.incomplete());
                  return change.incomplete() ? Outcome.update("total", 0) : add(change);
                }));
    drain();

    assertThat(ledger).containsExactly("null true", "5 false");
    assertThat(totals()).containsExactly("6");
  }

  private void deployWithAnUnwatchedColumnMore(boolean repeatable) {
    Trigger<Row> trigger =
        sums()
            .watch("a")
            .repeatable(repeatable)
            .handle(change -> change.incomplete() ? Outcome.update("total", 0) : add(change));
    builder().trigger(trigger).install();
    insert(1, 1, 1);
    db.execute("UPDATE sums SET note = 'mine'");
    start(
        trigger
            .columns("b")
            .mapOutcome((change, outcome) -> ((Outcome.Update) outcome).and("note", "ours")));
    drain();
  }

  @Test
  void aRepeatableTriggerCatchesUpThoughTheColumnIsNotWatchedAndKeepsAnEdit() {
    deployWithAnUnwatchedColumnMore(true);

    assertThat(db.strings("SELECT CONCAT(total, note) FROM sums")).containsExactly("2mine");
  }

  @Test
  void anyOtherWithholdsTheResultUntilItIsRetried() {
    deployWithAnUnwatchedColumnMore(false);
    assertThat(totals()).containsOnlyNulls();
    assertThat(deadLetters()).singleElement().asString().contains("without b");

    engine.operations().deadLetters().retry("sum", Filter.all());
    drain();

    assertThat(totals()).containsExactly("0");
  }

  @Test
  void aRetryForAnotherErrorDoesNotExcuseALackingValue() {
    start(sums().watch("a").handle(change -> Outcome.fail("no")));
    insert(1, 1, 1);
    drain();
    engine.close();
    start(sums().watch("a").columns("b").handle(change -> Outcome.update("total", 0)));
    engine.operations().deadLetters().retry("sum", Filter.all());
    drain();
    assertThat(deadLetters()).singleElement().asString().contains("without b");
    engine.operations().deadLetters().retry("sum", Filter.all());
    drain();
    assertThat(totals()).containsExactly("0");
  }

  @Test
  void aTriggerThatIsKnownToHaveEffectsDropsNoneThatFails() {
    start(sums().watch("a").handle(this::hit));
    insert(1, 1, 1);
    drain();
    engine.close();
    db.execute("UPDATE sums SET a = 2");
    start(
        sums()
            .handle(
                change -> {
                  if (change.attempt() == 1) {
                    throw new IOException("not now");
                  }
                  return hit(change);
                }));
    advance(Duration.ofMinutes(1));
    assertThat(deadLetters()).singleElement().asString().contains("without b");
    engine.operations().deadLetters().retry("sum", Filter.all());
    advance(Duration.ofMinutes(1));

    assertThat(runs()).containsExactly(RunStatus.DONE, RunStatus.DONE);
  }

  @Test
  void aChangeThatLacksAValueIsRetriedWhileItsServiceFailsAndEndsAsNoDeadLetter() {
    builder().trigger(sums().watch("a").handle(this::add)).install();
    insert(1, 1, 1);
    db.execute("UPDATE sums SET a = 2");
    start(
        sums()
            .handle(
                change -> {
                  ledger.add(change.row().get("a") + " " + change.incomplete());
                  if (change.incomplete()) {
                    throw new IOException("HTTP 500");
                  }
                  return add(change);
                }),
        settings().attempts(2));
    advance(Duration.ofMinutes(1));
    advance(Duration.ofMinutes(1));

    assertThat(ledger).containsExactly("1 true", "1 true", "2 true", "2 true", "2 false");
    assertThat(deadLetters()).isEmpty();
    assertThat(totals()).containsExactly("3");
  }

  @Test
  void aPrimitiveFieldForSuchAColumnIsZero() {
    builder().trigger(Trigger.named("sum").table("sums").columns("a").handle(this::add)).install();
    insert(1, 4, 1);
    db.execute("UPDATE sums SET hits = 9");
    start(
        Trigger.named("sum", Sum.class)
            .table("sums")
            .handle(
                change -> {
                  ledger.add(change.row() + " " + change.incomplete());
                  return Outcome.done();
                }));
    drain();

    assertThat(ledger).containsExactly("Sum[id=1, a=4, hits=0] true");
  }
}
