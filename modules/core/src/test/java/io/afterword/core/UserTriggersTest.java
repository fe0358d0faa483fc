package io.afterword.core;

import static io.afterword.core.RunStatus.DONE;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.Row;
import org.junit.jupiter.api.Test;

/** Columns that MariaDB changes of its own accord during a write-back. */
class UserTriggersTest extends EngineCase {

  private static Trigger<Row> everything() {
    return Trigger.named("sum").table("sums").watch("*").writes("total");
  }

  @Test
  void aRowIsHandledAgainIfATriggerOfTheUsersAltersAWatchedColumn() {
    db.execute("CREATE TRIGGER cap BEFORE UPDATE ON sums FOR EACH ROW SET NEW.a = LEAST(NEW.a, 5)");
    start(sums().handle(this::add));
    insert(1, 10, 1);
    drain();

    assertThat(seen("a")).containsExactly(10L, 5L);
    assertThat(totals()).containsExactly("6");
  }

  @Test
  void aTriggerThatStampsEveryUpdateComesToRest() {
    db.execute(
        "CREATE TRIGGER stamp BEFORE UPDATE ON sums FOR EACH ROW SET NEW.hits = OLD.hits + 1");
    start(everything().handle(this::add));
    insert(1, 1, 1);
    drain();

    assertThat(runs()).containsExactly(DONE, DONE);
    assertThat(totals()).containsExactly("2");
  }

  @Test
  void aVirtualColumnThatReadsTheClockChangesNothing() {
    db.execute(
        "ALTER TABLE sums ADD seen DATETIME(6) AS (NOW(6)) VIRTUAL, ADD later DATETIME(6) AS (seen + INTERVAL 1 DAY) VIRTUAL");
    start(
        builder()
            .trigger(everything().handle(this::add))
            .trigger(
                Trigger.named("named")
                    .table("sums")
                    .watch("a", "later")
                    .writes("note")
                    .handle(change -> Outcome.update("note", "x"))));
    insert(1, 1, 1);
    drain();

    assertThat(runs()).containsExactly(DONE, DONE);
    assertThat(db.strings("SELECT CONCAT(total, note) FROM sums")).containsExactly("2x");
  }

  @Test
  void aVirtualColumnOfTheRowAloneStillGuardsItsResult() throws Exception {
    db.execute("ALTER TABLE sums ADD label VARCHAR(30) AS (CONCAT('user(', a, '@')) VIRTUAL");
    Hold hold = new Hold();
    start(sums().watch("label").columns("a", "b").handle(hold.around(this::add)));
    insert(1, 1, 1);
    hold.awaitCall();
    db.execute("UPDATE sums SET a = 2");
    hold.release();
    drain();

    assertThat(runs()).containsExactly(RunStatus.SUPERSEDED, DONE);
  }
}
