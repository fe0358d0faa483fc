package io.afterword.core.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.RunStatus;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeadLettersTest extends OperationsCase {
  private volatile boolean fixed;

  private Outcome flaky(Change<Row> change) {
    Outcome sum = add(change);
    if (!fixed) {
      throw new IllegalStateException(id(change) % 3 == 0 ? "100% Odd" : "broken");
    }
    return sum;
  }

  @Test
  void areListedGroupedRetriedAndDiscarded() {
    start(sums().handle(this::flaky), settings().attempts(2));
    insertRange(1, 30);
    advance(Duration.ofMinutes(1));
    DeadLetters letters = operations().deadLetters();

    List<DeadLetter> all = walk(cursor -> letters.list("sum", ALL, cursor, 7));
    assertThat(all).extracting(DeadLetter::key).hasSize(30).doesNotHaveDuplicates();
    DeadLetter one = letters.list("sum", ALL.key(4), null, 10).items().get(0);
    assertThat(one.row().get("a")).isEqualTo(4L);
    assertThat(one.attempts()).isEqualTo(2);
    assertThat(one.error()).contains("broken");
    assertThat(one.failedAttempts()).extracting(FailedAttempt::number).containsExactly(1, 2);
    assertThat(letters.find("sum", one.id())).contains(one);
    List<DeadLetters.ErrorGroup> groups = letters.byError("sum", 10);
    assertThat(groups).extracting(DeadLetters.ErrorGroup::count).containsExactly(20L, 10L);
    assertThat(letters.count("sum", ALL.errorContaining("0% odd"))).isEqualTo(10);
    assertThat(status().dead()).isEqualTo(30);

    fixed = true;
    calls.clear();
    assertThat(letters.retry("sum", ALL.id(one.id()))).isOne();
    drain();
    assertThat(calls).extracting(Change::id).containsExactly(one.id());
    assertThat(letters.discard("sum", ALL.error(groups.get(1).error()))).isEqualTo(10);
    assertThat(letters.retry("sum", ALL)).isEqualTo(19);
    eventually(() -> assertThat(count("sums WHERE total = a + b")).isEqualTo(20));
    assertThat(runs()).filteredOn(RunStatus.DISCARDED::equals).hasSize(10);
    assertThat(count("afterword_waiting")).isZero();
  }

  @Test
  void aRetryCannotOverwriteALaterResult() {
    start(sums().handle(this::flaky), settings().attempts(1));
    insert(1, 1, 1);
    drain();
    fixed = true;
    db.execute("UPDATE sums SET a = 5");
    drain();
    assertThat(totals()).containsExactly("6");

    operations().deadLetters().retry("sum", ALL);
    drain();
    assertThat(totals()).containsExactly("6");
    assertThat(runs()).containsExactly(RunStatus.SUPERSEDED, RunStatus.DONE);
  }

  @Test
  void underStrictOrderLaterChangesWaitForTheOperator() {
    start(sums().handle(this::flaky), settings().attempts(1).strict(true));
    insertRange(1, 2);
    drain();
    fixed = true;
    db.execute("UPDATE sums SET a = 5");
    drain();
    assertThat(totals()).containsOnlyNulls();
    assertThat(operations().history().timeline("sum", 1).waitingFor()).contains("dead letter");

    operations().deadLetters().retry("sum", ALL.key(1));
    operations().deadLetters().discard("sum", ALL.key(2));
    eventually(() -> assertThat(totals()).containsExactly("6", "6"));
  }

  @Test
  void aKeptResultIsWrittenWithoutACallUnlessOneIsAskedFor() {
    db.execute("ALTER TABLE sums ADD CONSTRAINT small CHECK (total < 2)");
    start(sums().handle(this::add));
    insertRange(1, 2);
    drain();
    DeadLetters letters = operations().deadLetters();
    assertThat(letters.list("sum", ALL, null, 5).items())
        .hasSize(2)
        .allMatch(DeadLetter::hasResult);

    db.execute("ALTER TABLE sums DROP CONSTRAINT small");
    calls.clear();
    letters.retry("sum", ALL.key(1));
    letters.retryWithCall("sum", ALL.key(2));
    drain();
    assertThat(totals()).containsExactly("2", "3");
    assertThat(calls).extracting(c -> id(c)).containsExactly(2L);
  }
}
