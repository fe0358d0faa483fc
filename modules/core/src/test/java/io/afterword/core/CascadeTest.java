package io.afterword.core;

import static io.afterword.Operation.DELETE;
import static io.afterword.Operation.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.Row;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Rows that foreign keys change. */
class CascadeTest extends OnEachDatabase {
  private final List<String> heard = new CopyOnWriteArrayList<>();

  @BeforeEach
  void createParents() {
    db.execute("CREATE TABLE tops (id INT PRIMARY KEY)");
    db.execute(
        "CREATE TABLE mids (id INT PRIMARY KEY, top_id INT, FOREIGN KEY (top_id) REFERENCES tops (id) ON DELETE CASCADE)");
    db.execute(
        "ALTER TABLE sums ADD FOREIGN KEY (a) REFERENCES mids (id) ON DELETE CASCADE ON UPDATE CASCADE");
    db.execute("ALTER TABLE sums ADD FOREIGN KEY (b) REFERENCES tops (id) ON DELETE SET NULL");
    db.execute("INSERT INTO tops VALUES (1), (2), (3)");
    db.execute("INSERT INTO mids VALUES (10, 1), (20, 1), (30, 3)");
  }

  @Test
  void eachActionIsAChangeAlsoThroughAnotherTable() {
    insert(1, 10, 2);
    insert(2, 20, 3);
    insert(3, 30, 3);
    listen(sums().on(UPDATE, DELETE));

    assertThat(after("UPDATE mids SET id = 11 WHERE id = 10")).containsExactly("1: 10 2 > 11 2");
    assertThat(after("DELETE FROM tops WHERE id = 2")).containsExactly("1: 11 2 > 11 null");
    assertThat(after("DELETE FROM tops WHERE id = 1"))
        .containsExactlyInAnyOrder("1: 11 null gone", "2: 20 3 gone");
    assertThat(after("UPDATE mids SET top_id = NULL")).isEmpty();
  }

  @Test
  void theConditionSeesTheChildsRow() {
    insert(1, 10, 2);
    insert(2, 20, 2);
    listen(sums().on(UPDATE).when("OLD.id = 2 AND NEW.b IS NULL AND 'OLD.id' <> 'x'"));

    assertThat(after("DELETE FROM tops WHERE id = 2")).containsExactly("2: 20 2 > 20 null");
  }

  @Test
  void aResultFollowsACascadeDuringItsCall() {
    Semaphore answers = new Semaphore(0);
    start(
        sums()
            .handle(
                change -> {
                  Outcome sum = add(change);
                  answers.acquire();
                  return sum;
                }));
    insert(1, 10, 2);
    eventually(() -> assertThat(calls).hasSize(1));

    db.execute("UPDATE mids SET id = 15 WHERE id = 10");
    answers.release(10);
    drain();

    assertThat(totals()).containsExactly("17");
    assertThat(runs()).containsExactly(RunStatus.SUPERSEDED, RunStatus.DONE);
  }

  @Test
  void aRowThatTakesTheKeyOfACascadedOneDoesNotGetItsResult() {
    Semaphore answers = new Semaphore(0);
    start(
        Trigger.named("first")
            .table("sums")
            .writes("total")
            .when("NEW.b = 2")
            .handle(
                change -> {
                  calls.add(change);
                  answers.acquire();
                  return Outcome.update("total", 99);
                }));
    insert(1, 10, 2);
    eventually(() -> assertThat(calls).hasSize(1));

    db.execute("DELETE FROM tops WHERE id = 1");
    insert(1, 30, 3);
    answers.release();
    drain();

    assertThat(totals()).containsOnlyNulls();
  }

  private void listen(Trigger<Row> trigger) {
    start(
        trigger.handle(
            change -> {
              String row = change.row().get("a") + " " + change.row().get("b");
              heard.add(
                  change.operation() == DELETE
                      ? id(change) + ": " + row + " gone"
                      : "%s: %s %s > %s"
                          .formatted(
                              id(change), change.before().get("a"), change.before().get("b"), row));
              return Outcome.done();
            }));
  }

  private List<String> after(String statement) {
    heard.clear();
    db.execute(statement);
    drain();
    return heard;
  }
}
