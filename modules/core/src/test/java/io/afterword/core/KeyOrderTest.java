package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.operations.Filter;
import java.sql.Connection;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Order where a row's or a key's changes lie in different lines. */
class KeyOrderTest extends OnEachDatabase {
  private final Map<Long, Long> copy = new ConcurrentHashMap<>();

  /** Moves are slow, so whatever can overtake one does. */
  private Trigger<Row> copier() {
    return Trigger.named("sum")
        .table("sums")
        .on(Operation.values())
        .watch("a", "b")
        .handle(
            change -> {
              if (change.operation() != Operation.INSERT) {
                Thread.sleep(30);
                copy.remove(
                    (change.before() == null ? change.row() : change.before())
                        .get("id", Long.class));
              }
              if (change.operation() != Operation.DELETE) {
                copy.put(id(change), number(change, "a"));
              }
              return Outcome.done();
            });
  }

  private void settle() {
    for (int i = 0; i < 6; i++) {
      advance(Duration.ofSeconds(3));
    }
  }

  private void assertCopied() {
    assertThat(copy.entrySet().stream().map(Object::toString))
        .containsExactlyInAnyOrderElementsOf(db.strings("SELECT CONCAT(id, '=', a) FROM sums"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aNewRowWaitsForTheMoveThatFreedItsKey(boolean ordered) throws Exception {
    start(copier(), ordered ? settings().orderBy("NEW.b") : settings());
    insertRange(1, 20);
    drain();
    begin(
            "UPDATE sums SET id = id + 100",
            "INSERT INTO sums (id, a, b) SELECT id - 100, -a, 2 FROM sums")
        .commit();
    settle();

    assertThat(copy).hasSize(40);
    assertCopied();
  }

  @Test
  void twoRowsSwapTheirKeys() throws Exception {
    start(copier());
    insertRange(1, 2);
    begin(
            "UPDATE sums SET id = 9 WHERE id = 1",
            "UPDATE sums SET id = 1 WHERE id = 2",
            "UPDATE sums SET id = 2 WHERE id = 9")
        .commit();
    settle();

    assertCopied();
  }

  @Test
  void underAnOrderingKeyANewRowWaitsForTheDeleteOfItsKeysLast() throws Exception {
    start(copier(), settings().orderBy("NEW.b"));
    insert(1, 1, 1);
    drain();
    begin("DELETE FROM sums", "INSERT INTO sums (id, a, b) VALUES (1, 2, 2)").commit();
    settle();

    assertCopied();
  }

  @ParameterizedTest
  @CsvSource({"'', NEW.b", "NEW.b, ''", "NEW.b, NEW.b + 1"})
  void aRowKeepsItsOrderWhenTheOrderingKeyChanges(String before, String after) {
    Function<String, TriggerSettings> by =
        key -> key.isEmpty() ? settings() : settings().orderBy(key);
    Trigger<Row> trigger =
        sums()
            .handle(
                change -> {
                  Thread.sleep(10);
                  return add(change);
                });
    builder().settings(by.apply(before)).trigger(trigger).install();
    insert(1, 0, 1);
    for (int a = 1; a < 6; a++) {
      db.execute("UPDATE sums SET a = ?", a);
    }
    builder().settings(by.apply(after)).trigger(trigger).install();
    db.execute("UPDATE sums SET a = 99");
    start(trigger, by.apply(after));
    settle();

    assertThat(seen("a")).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 99L);
  }

  @Test
  void aDeleteWaitsForItsRowsInsertThoughUpdatesFireNothing() throws Exception {
    Hold hold = new Hold();
    start(
        sums()
            .watch()
            .writes()
            .on(Operation.INSERT, Operation.DELETE)
            .columns("a", "b")
            .handle(hold.around(this::add)));
    insert(1, 1, 1);
    hold.awaitCall();
    db.execute("UPDATE sums SET id = 2");
    db.execute("DELETE FROM sums");
    eventually(() -> assertThat(count("afterword_waiting") + calls.size()).isPositive());
    hold.release();
    settle();

    assertThat(calls)
        .extracting(Change::operation)
        .containsExactly(Operation.INSERT, Operation.DELETE);
  }

  @Test
  void aLateCommitBetweenTwoGroupsStopsNeither() throws Exception {
    Hold hold = new Hold();
    insert(2, 0, 2);
    start(sums().handle(hold.around(this::add)), settings().orderBy("NEW.b"));
    insert(1, 0, 1);
    hold.awaitCall();
    Connection late = begin("INSERT INTO sums (id, a, b) VALUES (3, 0, 2)");
    db.execute("UPDATE sums SET b = 1 WHERE id = 2");
    db.execute("UPDATE sums SET b = 2 WHERE id = 2");
    eventually(() -> assertThat(count("afterword_waiting")).isPositive());
    late.commit();
    eventually(() -> assertThat(count("afterword_waiting")).isEqualTo(2));
    hold.release();
    settle();

    assertThat(calls).hasSize(4);
  }

  @Test
  void underStrictOrderARowWaitsForItsDeadLetterAtAnyKey() {
    start(
        sums().handle(change -> number(change, "a") == 1 ? Outcome.fail("no") : add(change)),
        settings().strict(true));
    insert(1, 1, 1);
    drain();
    db.execute("UPDATE sums SET id = 2, a = 2");
    db.execute("UPDATE sums SET id = 3, a = 3");
    settle();
    assertThat(calls).isEmpty();

    engine.operations().deadLetters().discard("sum", Filter.all());
    settle();

    assertThat(seen("a")).containsExactly(2L, 3L);
  }
}
