package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.core.operations.JobRequest;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** MariaDB stores some bytes that stand for no Unicode character. */
class InvalidTextTest extends EngineCase {
  @ParameterizedTest
  @CsvSource({
    "cp1250, C581C3B364C5BA",
    "utf8mb3, EDA0BDEDB880",
    "utf8mb4, 41EDA0BD",
    "ucs2, D83DDE00",
    "ascii, 3FE9",
    "sjis, 8540"
  })
  void theDeadLetterNamesRowAndColumnAndARepairIsHandled(String charset, String bytes) {
    createNames(charset);
    startTrigger();

    db.execute("INSERT v (id, name) VALUES (7, X'" + bytes + "'), (8, 'who?')");
    drain();

    assertRowSevenIsDead();
    db.execute("UPDATE v SET name = 'Lodz' WHERE id = 7");
    drain();
    assertThat(copies()).containsExactly("Lodz", "who?");
  }

  @Test
  void aBackfillPassesNoQuestionMarkInTheirPlace() {
    createNames("cp1250");
    db.execute("INSERT v (id, name) VALUES (7, X'C581'), (8, 'who?')");
    startTrigger();

    engine.operations().jobs().start(JobRequest.backfill("v"));

    eventually(this::assertRowSevenIsDead);
  }

  private void createNames(String charset) {
    db.execute(
        "CREATE TABLE v (id INT PRIMARY KEY, name VARCHAR(20) CHARSET %s, copy VARCHAR(20))"
            .formatted(charset));
  }

  private void startTrigger() {
    start(
        Trigger.named("v")
            .table("v")
            .watch("name")
            .writes("copy")
            .repeatable(true)
            .handle(change -> Outcome.update("copy", change.row().get("name"))));
  }

  private void assertRowSevenIsDead() {
    assertThat(deadLetters()).singleElement().asString().contains("column name", "no character");
    assertThat(db.strings("SELECT row_key FROM afterword_waiting")).containsExactly("7");
    assertThat(copies()).containsExactly(null, "who?");
  }

  private List<String> copies() {
    return db.strings("SELECT copy FROM v ORDER BY id");
  }
}
