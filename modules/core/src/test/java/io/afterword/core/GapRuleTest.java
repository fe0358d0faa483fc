package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.operations.Filter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The rule for results, for edits that no hook saw. */
class GapRuleTest extends OnEachDatabase {
  private static final String CANCEL = "UPDATE sums SET note = 'cancelled' WHERE id = 1";

  @BeforeEach
  void giveTheNoteADefault() {
    db.execute("ALTER TABLE sums ALTER COLUMN note SET DEFAULT 'pending'");
  }

  private Outcome approve(Change<Row> change) {
    return ((Outcome.Update) add(change)).and("note", "approved");
  }

  private List<String> rows() {
    return db.strings("SELECT CONCAT_WS(' ', id, total, note) FROM sums ORDER BY id");
  }

  private void cancelInAGap() {
    engine.operations().triggers().stopCapture("sum");
    db.execute(CANCEL);
    engine.operations().triggers().startCapture("sum");
  }

  private void retry() {
    engine.operations().deadLetters().retry("sum", Filter.all());
    drain();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aResultWaitsForAnOperatorIfItsColumnMayHaveBeenEditedInAGap(boolean gapIsOver) {
    builder().trigger(sums().handle(this::approve)).install();
    // A repair would end the gap, and its DDL could put off the write-back.
    start(
        builder()
            .runDdl(gapIsOver)
            .settings(settings().manual(true))
            .trigger(sums().handle(this::approve)));
    insertRange(1, 2);
    if (gapIsOver) {
      cancelInAGap();
    } else {
      dropHook("update");
      db.execute(CANCEL);
    }
    drain();

    assertThat(rows()).containsExactly("1 cancelled", "2 3 approved");
    assertThat(deadLetters()).singleElement().asString().contains("column note", "gap");
    retry();
    assertThat(rows()).containsExactly("1 2 approved", "2 3 approved");
    assertThat(calls).hasSize(2);
  }

  @Test
  void theChangeThatIsMadeForNewValuesInheritsTheDoubt() {
    start(sums().handle(this::approve), settings().manual(true));
    insert(1, 1, 1);
    engine.operations().triggers().stopCapture("sum");
    db.execute("UPDATE sums SET a = 5");
    db.execute(CANCEL);
    engine.operations().triggers().startCapture("sum");
    drain();

    assertThat(rows()).containsExactly("1 cancelled");
    assertThat(deadLetters()).singleElement().asString().contains("column note", "gap");
    retry();
    assertThat(rows()).containsExactly("1 6 approved");
  }

  @Test
  void aChangeFromAfterTheGapIsNotInDoubt() {
    start(sums().handle(this::approve));
    insert(1, 1, 1);
    drain();
    cancelInAGap();
    db.execute("UPDATE sums SET a = 5");
    drain();

    assertThat(rows()).containsExactly("1 6 approved");
  }

  @Test
  void theRetryOfAFailedCallIsNoAnswerToTheDoubt() {
    AtomicBoolean fixed = new AtomicBoolean();
    start(sums().handle(change -> fixed.get() ? approve(change) : Outcome.fail("no")));
    insert(1, 1, 1);
    drain();
    cancelInAGap();
    fixed.set(true);
    advance(Duration.ofDays(60));

    retry();

    assertThat(rows()).containsExactly("1 cancelled");
    assertThat(deadLetters()).singleElement().asString().contains("column note");
  }

  @Test
  void anEffectGoesAheadAndLeavesTheColumn() {
    start(
        sums()
            .handle(
                change ->
                    new Outcome.Transaction(
                        ((Outcome.Transaction) hit(change)).work(),
                        ((Outcome.Update) approve(change)).values(),
                        null)),
        settings().manual(true));
    insert(1, 1, 1);
    cancelInAGap();
    drain();

    assertThat(rows()).containsExactly("1 2 cancelled");
    assertThat(count("sums WHERE hits = 1")).isOne();
    assertThat(count("afterword_run WHERE summary LIKE 'Left note, which may%'")).isOne();
  }

  @Test
  void aColumnThatIsNewInWritesMayHaveBeenEditedBefore() {
    Trigger<Row> first = Trigger.named("sum").table("sums").watch("a", "b").writes("total");
    builder().trigger(first.handle(this::add)).install();
    db.execute("INSERT INTO sums (id, a, b, total) VALUES (1, 1, 1, 9), (2, 2, 1, 9)");
    db.execute(CANCEL);

    start(sums().handle(this::approve));
    drain();

    assertThat(rows()).containsExactly("1 9 cancelled", "2 3 approved");
    assertThat(deadLetters()).singleElement().asString().contains("column note");
  }

  @Test
  void alsoIfTheFirstAttemptToInstallItWasBlocked() throws SQLException {
    assumeFalse(db.url().startsWith("jdbc:h2"), "An open transaction blocks no DDL there");
    Trigger<Row> first = Trigger.named("sum").table("sums").watch("a", "b").writes("total");
    builder().trigger(first.handle(this::add)).install();
    try (Connection reader = db.dataSource().getConnection();
        Statement statement = reader.createStatement()) {
      reader.setAutoCommit(false);
      statement.execute("DELETE FROM sums WHERE id = 0");
      assertThatThrownBy(
              builder().installTimeout(Duration.ofSeconds(1)).trigger(sums().handle(this::approve))
                  ::install)
          .hasMessageContaining("sums");
    }
    insert(1, 1, 1);
    db.execute(CANCEL);

    start(sums().handle(this::approve));
    drain();

    assertThat(rows()).containsExactly("1 cancelled");
    assertThat(deadLetters()).singleElement().asString().contains("column note");
  }

  private void dropHook(String kind) {
    db.execute(Database.open(db.dataSource(), 1).dialect().capture().drop("afterword_sum_" + kind));
  }
}
