package io.afterword.core.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.RunStatus;
import io.afterword.core.Trigger;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** An effect is never dropped, and runs out of order only when asked to. */
class LateRetryTest extends OperationsCase {
  private volatile boolean fixed;

  private Outcome book(Change<Row> change) {
    long amount =
        number(change, "a") - (change.before() == null ? 0 : change.before().get("a", Long.class));
    return !fixed && amount == 100
        ? Outcome.fail("refused")
        : sql("INSERT INTO ledger VALUES (" + amount + ")");
  }

  private DeadLetters passALetter(Trigger<Row> trigger, String... between) {
    db.execute("CREATE TABLE ledger (amount INT)");
    start(trigger);
    insert(1, 100, 0);
    drain();
    Arrays.stream(between).forEach(db::execute);
    db.execute("UPDATE sums SET a = 130");
    advance(Duration.ofSeconds(3));
    fixed = true;
    return operations().deadLetters();
  }

  private long balance() {
    drain();
    return db.number("SELECT COALESCE(SUM(amount), 0) FROM ledger");
  }

  @Test
  void aPlainRetryKeepsTheLetterAndSaysWhy() {
    DeadLetters letters = passALetter(sums().writes().handle(this::book));

    assertThat(letters.retry("sum", ALL)).isZero();
    assertThat(letters.retryWithCall("sum", ALL)).isZero();
    assertThat(balance()).isEqualTo(30);
    assertThat(deadLetters())
        .singleElement()
        .asString()
        .startsWith("refused")
        .containsOnlyOnce("--late");

    assertThat(letters.retryLate("sum", ALL.error("refused"))).isOne();
    assertThat(balance()).isEqualTo(130);
    assertThat(deadLetters()).isEmpty();
  }

  @Test
  void alsoIfTheTriggerHasWritesAndTheRowHasMoved() {
    DeadLetters letters = passALetter(sums().handle(this::book), "UPDATE sums SET id = 2");

    assertThat(letters.retry("sum", ALL)).isZero();
    assertThat(letters.retryLate("sum", ALL)).isOne();
    assertThat(balance()).isEqualTo(130);
  }

  @Test
  void aTransactionThatCouldNotBeForeseenIsADeadLetterAgain() {
    DeadLetters letters =
        passALetter(
            sums()
                .handle(
                    change -> change.operation() == Operation.INSERT ? book(change) : add(change)));

    assertThat(letters.retry("sum", ALL)).isOne();
    assertThat(balance()).isZero();
    assertThat(deadLetters()).singleElement().asString().contains("--late");

    letters.retryLate("sum", ALL);
    assertThat(balance()).isEqualTo(100);
  }

  @Test
  void aNotificationWithAStatusColumnIsAnEffectToo() {
    DeadLetters letters =
        passALetter(
            sums()
                .writes("note")
                .onDeadLetter(error -> Outcome.update("note", "failed"))
                .handle(
                    change ->
                        number(change, "a") == 100
                            ? Outcome.fail("refused")
                            : Outcome.update("note", "done")));

    assertThat(letters.retry("sum", ALL)).isZero();
  }

  @Test
  void aLetterWhoseRowHasBeenCorrectedSinceIsClearedThoughItFailsAgain() {
    DeadLetters letters =
        passALetter(
            sums()
                .handle(
                    change ->
                        number(change, "a") == 100 ? Outcome.fail("no such street") : add(change)));

    assertThat(letters.retry("sum", ALL)).isOne();
    drain();

    assertThat(runs()).containsExactly(RunStatus.SUPERSEDED, RunStatus.DONE);
    assertThat(totals()).containsExactly("130");
  }

  @Test
  void anEffectThatNothingHasPassedRunsThoughItsRowIsGone() {
    db.execute("CREATE TABLE ledger (amount INT)");
    start(sums().handle(this::book));
    insert(1, 100, 0);
    drain();
    db.execute("DELETE FROM sums");
    fixed = true;

    assertThat(operations().deadLetters().retry("sum", ALL)).isOne();
    assertThat(balance()).isEqualTo(100);
  }
}
