package io.afterword.core;

import static io.afterword.Operation.DELETE;
import static io.afterword.Operation.INSERT;
import static io.afterword.core.RunStatus.DEAD;
import static io.afterword.core.RunStatus.DONE;
import static io.afterword.core.RunStatus.EXCLUDED;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.operations.Filter;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A backlog that was captured under an earlier definition. */
class ForeignChangesTest extends OnEachDatabase {
  private Trigger<Row> on(String table) {
    return Trigger.named("sum")
        .table(table)
        .handle(
            change -> {
              calls.add(change);
              return Outcome.done();
            });
  }

  @Test
  void aNewConditionIsTestedOnTheValuesThatEachChangeHad() {
    db.execute(
        "CREATE TABLE orders (id INT PRIMARY KEY, price DECIMAL(6,2), due DATE, paid BOOLEAN, seen TIMESTAMP NULL, state VARCHAR(9))");
    builder().trigger(on("orders").columns("*").on(INSERT, DELETE)).install();
    for (String values :
        List.of(
            "1, 10.50, '2030-01-02', TRUE, NULL, 'new'",
            "2, 9.50, '2030-01-02', TRUE, NULL, 'new'",
            "3, 10.50, '2029-01-02', TRUE, NULL, 'new'",
            "4, 10.50, '2030-01-02', FALSE, NULL, 'new'",
            "5, 10.50, '2030-01-02', TRUE, '2020-01-01 00:00:00', 'new'",
            "6, 10.50, '2030-01-02', TRUE, NULL, 'old'",
            "7, 10.50, '2030-01-02', TRUE, '2031-01-01 00:00:00', 'new'")) {
      db.execute("INSERT INTO orders VALUES (" + values + ")");
    }
    db.execute("DELETE FROM orders WHERE id = 1");

    start(
        on("orders")
            .when(
                "NEW.price > 10 AND NEW.due > DATE '2030-01-01' AND NEW.paid AND (NEW.seen IS NULL OR NEW.seen > NEW.due) AND NEW.state = 'new'"));
    drain();
    assertThat(runs())
        .containsExactly(DONE, EXCLUDED, EXCLUDED, EXCLUDED, EXCLUDED, EXCLUDED, DONE, EXCLUDED);
    assertThat(calls)
        .extracting(change -> change.row().toString())
        .containsExactlyInAnyOrder("{id=1}", "{id=7}");
  }

  @Test
  void aConditionThatTheCapturedValuesCannotSettleIsLeftToAnOperator() {
    builder().trigger(on("sums").columns("a")).install();
    insert(1, 1, 1);
    insert(2, 2, -1);

    start(on("sums").columns("a").when("NEW.b > 0"));
    drain();
    assertThat(runs()).containsExactly(DONE, DEAD);
    assertThat(deadLetters()).singleElement().asString().contains("b was not captured");

    engine.operations().deadLetters().retry("sum", Filter.all());
    eventually(() -> assertThat(runs()).containsExactly(DONE, DONE));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRowThatBothDefinitionsIncludeIsHandledThoughEachAtAnotherWrite(boolean conditionIsNew) {
    Trigger<Row> plain = sums().columns("hits").handle(this::add);
    Trigger<Row> conditional = plain.when("NEW.hits = 1");
    builder().trigger(conditionIsNew ? plain : conditional).install();
    insertRange(1, 2);
    db.execute("UPDATE sums SET hits = 1 WHERE id = 1");

    start(conditionIsNew ? conditional : plain);
    drain();

    assertThat(totals()).containsExactly("2", null);
    assertThat(calls).hasSize(1);
  }

  @Test
  void largeValuesAreComparedToo() {
    db.execute("CREATE TABLE pages (id INT PRIMARY KEY, body LONGTEXT, views INT)");
    builder().trigger(on("pages").watch("body", "views")).install();
    db.execute("INSERT INTO pages VALUES (1, REPEAT('a', 300000), 0)");
    db.execute("UPDATE pages SET views = 1");
    db.execute("UPDATE pages SET body = REPEAT('b', 300000)");

    start(on("pages").watch("body"));
    drain();
    assertThat(runs()).containsExactly(DONE, EXCLUDED, DONE);
  }
}
