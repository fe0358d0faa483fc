package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.operations.Filter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Writes between an ALTER TABLE and the repair of the hooks. */
class AlteredColumnsTest extends EngineCase {
  private void install(Trigger<Row> trigger) {
    builder().trigger(trigger).install();
  }

  private void handleOneRow(Trigger<Row> trigger) {
    start(trigger);
    insert(1, 1, 1);
    drain();
    engine.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      INT            | VARCHAR(20)       | 01234
      INT            | VARCHAR(20)       | 1234
      BIGINT         | TEXT              | LS1 4AB
      DECIMAL(5,1)   | VARCHAR(20)       | +1.50
      TINYINT        | ENUM('no', 'yes') | yes
      TIMESTAMP NULL | DATETIME          | 2150-01-02 03:04:05
      """)
  void aValueThatOnlyTheNewTypeHoldsArrivesAsItsText(String before, String after, String value) {
    db.execute("CREATE TABLE t (id INT PRIMARY KEY, v %s, seen TEXT)".formatted(before));
    Trigger<Row> trigger =
        Trigger.named("t")
            .table("t")
            .watch("v")
            .writes("seen")
            .handle(
                change -> {
                  calls.add(change);
                  return Outcome.update(
                      "seen", String.valueOf(change.row().get("v")).replace('T', ' '));
                });
    install(trigger);
    db.execute("ALTER TABLE t MODIFY v " + after);
    db.execute("INSERT t (id, v) VALUES (1, ?)", value);

    start(trigger);
    drain();

    assertThat(String.valueOf(calls.get(0).row().get("v"))).isEqualTo(value);
    assertThat(db.strings("SELECT seen FROM t")).containsExactly(value);
  }

  @Test
  void anUpdateThatMayHaveChangedNothingWatchedIsLeftToAnOperator() {
    handleOneRow(sums().handle(this::add));
    db.execute("ALTER TABLE sums RENAME COLUMN b TO other");
    db.execute("UPDATE sums SET total = 99");
    db.execute("ALTER TABLE sums RENAME COLUMN other TO b");

    start(sums().handle(this::add));
    drain();

    assertThat(totals()).containsExactly("99");
    assertThat(calls).hasSize(1);
    assertThat(deadLetters()).singleElement().asString().contains("column b was missing");
  }

  @Test
  void oneThatChangedNothingThatIsStillWatchedIsNotCalled() {
    Trigger<Row> trigger = sums().watch("*").handle(this::hit);
    handleOneRow(trigger);
    db.execute("ALTER TABLE sums DROP b");
    db.execute("UPDATE sums SET total = 99");

    start(trigger);
    drain();

    assertThat(runs()).containsExactly(RunStatus.DONE, RunStatus.EXCLUDED);
  }

  @Test
  void anEffectThatWasComputedWithoutAValueWaitsForARetry() {
    install(sums().handle(this::hit));
    db.execute("ALTER TABLE sums RENAME COLUMN b TO other");
    db.execute("INSERT sums (id, a, other) VALUES (1, 1, 5), (2, 1, NULL)");
    db.execute("ALTER TABLE sums RENAME COLUMN other TO b");

    start(sums().handle(this::hit));
    drain();

    assertThat(db.strings("SELECT hits FROM sums ORDER BY id")).containsExactly("0", "1");
    assertThat(deadLetters()).singleElement().asString().contains("without b");
    engine.operations().deadLetters().retry("sum", Filter.all());
    drain();
    assertThat(db.strings("SELECT hits FROM sums ORDER BY id")).containsExactly("1", "1");
  }

  @Test
  void anEditOfAWrittenColumnUnderAnotherNameIsNotOverwritten() {
    install(sums().handle(this::add));
    insertRange(1, 2);
    db.execute("ALTER TABLE sums RENAME COLUMN total TO other");
    db.execute("UPDATE sums SET other = 99 WHERE id = 1");
    db.execute("UPDATE sums SET hits = 1 WHERE id = 2");
    db.execute("ALTER TABLE sums RENAME COLUMN other TO total");

    start(sums().handle(this::add));
    drain();

    assertThat(totals()).containsExactly("99", "3");
    assertThat(deadLetters()).singleElement().asString().contains("column total");
  }

  @ParameterizedTest
  @CsvSource({"TIMESTAMP NOT NULL DEFAULT '2020-01-01',, cannot be NULL", "BIT(64), -1, negative"})
  void aValueThatWouldBeStoredAsAnotherIsRefused(String type, Long value, String error) {
    db.execute("ALTER TABLE sums ADD v " + type);
    start(sums().writes("v").handle(change -> Outcome.update("v", value)));
    insert(1, 1, 1);
    drain();

    assertThat(deadLetters()).singleElement().asString().contains(error);
  }
}
