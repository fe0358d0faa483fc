package io.afterword.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.fixtures.TestDatabase;
import java.sql.SQLDataException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"mariadb", "h2"})
class WorkflowTest extends MessagingCase {
  @Parameter String database;

  @Override
  TestDatabase newDatabase() {
    return database.equals("h2") ? TestDatabase.h2() : super.newDatabase();
  }

  @Test
  void stepsCommitTogetherOrNotAtAllAndEachLeavesItsStatus() {
    db.execute("CREATE TABLE docs (id INT PRIMARY KEY, tags INT, updated_by VARCHAR(9))");
    db.execute("CREATE TABLE tags (doc INT, created_by VARCHAR(9), updated_by VARCHAR(9))");
    Workflow<Row> workflow =
        Workflow.<Row>of(
                "tag",
                (change, database) -> {
                  database.insert("tags", Map.of("doc", change.row().get("id")));
                  return Step.done("one tag");
                })
            .then(
                "count",
                (change, database) -> {
                  Object id = change.row().get("id");
                  if (id.equals(2L)) {
                    throw new SQLDataException("unfit");
                  }
                  database.update(
                      Map.of(
                          "tags", database.query("SELECT * FROM tags WHERE doc = ?", id).size()));
                  return Step.done("");
                })
            .then("review", (change, database) -> Step.skipped("not needed"))
            .as(SystemUser.of("robot"));
    Afterword engine =
        start(
            builder ->
                builder
                    .trigger(Trigger.named("intake").table("docs").handle(workflow))
                    .settings(SMALL.manual(true)));
    db.execute("INSERT INTO docs (id) VALUES (1), (2)");
    assertThat(engine.awaitIdle(PATIENCE)).isZero();

    assertThat(engine.drain(PATIENCE)).isEqualTo(2);

    assertThat(db.rows("SELECT * FROM tags")).containsExactly(List.of(1, "robot", "robot"));
    assertThat(db.rows("SELECT * FROM docs ORDER BY id"))
        .containsExactly(List.of(1, 1, "robot"), Arrays.asList(2, null, null));
    assertThat(db.strings("SELECT summary FROM afterword_run ORDER BY row_key"))
        .containsExactly(
            "tag: done, one tag; count: done; review: skipped, not needed",
            "The transaction failed: tag: rolled back; count: failed; review: not run; caused by java.sql.SQLDataException: unfit");
  }

  @Test
  void anOrdinaryUpdateCanBeSignedByTheSystemUser() {
    db.execute("CREATE TABLE docs (id INT PRIMARY KEY, tags INT, updated_by VARCHAR(9))");
    Trigger<Row> trigger =
        Trigger.named("tag")
            .table("docs")
            .writes("tags", "updated_by")
            .handle(change -> SystemUser.of("robot").sign(Outcome.update("tags", 2)));
    Afterword engine = start(builder -> builder.trigger(trigger));

    db.execute("INSERT INTO docs (id) VALUES (1)");
    engine.drain(PATIENCE);

    assertThat(db.rows("SELECT * FROM docs")).containsExactly(List.of(1, 2, "robot"));
  }
}
