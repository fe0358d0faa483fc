package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.SqlWork;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** Quick transactions share commits, and none suffers for another. */
class SharedCommitTest extends EngineCase {
  private static final int ROWS = 3000;
  private static final long ODD_ONE = 2000;

  private final AtomicInteger commits = new AtomicInteger();

  @Test
  void eachCommitsOnceThoughSomeFail() {
    startWith(
        change ->
            connection -> {
              run(connection, "UPDATE sums SET hits = hits + 1 WHERE id = " + id(change));
              if (id(change) % 250 == 0) {
                throw new SQLException("refused");
              }
            });
    insertRange(1, ROWS);
    drain();

    assertThat(count("sums WHERE hits <> (id % 250 <> 0)")).isZero();
    assertThat(deadLetters()).hasSize(ROWS / 250).allMatch(error -> error.contains("refused"));
    assertThat(calls).hasSize(ROWS);
    assertThat(commits.get()).isLessThan(ROWS - ROWS / 250);
  }

  @Test
  void aSlowOneKeepsNoOtherWaitingAndUsesNoAttempt() {
    CompletableFuture<Boolean> released = new CompletableFuture<>();
    AtomicLong slow = new AtomicLong();
    Map<Object, Long> lastOn = new ConcurrentHashMap<>();
    startWith(
        change ->
            connection -> {
              run(connection, "UPDATE sums SET hits = hits + 1 WHERE id = " + id(change));
              Long before = lastOn.put(Thread.currentThread(), id(change));
              // The first that finds another's uncommitted work on its own connection.
              if (before != null
                  && slow.get() == 0
                  && db.number("SELECT hits FROM sums WHERE id = ?", before) == 0
                  && slow.compareAndSet(0, id(change))) {
                released.join();
              }
            });
    closing(() -> released.complete(true));
    insertRange(1, ROWS);

    eventually(() -> assertThat(count("sums WHERE hits = 1")).isEqualTo(ROWS - 1));
    assertThat(db.strings("SELECT id FROM sums WHERE hits = 0")).containsExactly("" + slow.get());
    released.complete(true);
    drain();

    assertThat(count("sums WHERE hits = 1")).isEqualTo(ROWS);
    assertThat(runs()).hasSize(ROWS).containsOnly(RunStatus.DONE);
    assertThat(calls).hasSize(ROWS);
  }

  @Test
  void aHandlerThatHasBeenSlowSharesNoMore() {
    startWith(change -> connection -> run(connection, id(change) == 2 ? "DO SLEEP(0.3)" : "DO 1"));
    insert(1, 1, 1);
    drain();
    insert(2, 1, 1);
    drain();

    insertRange(3, 1000);
    drain();

    assertThat(commits).hasValue(1000);
  }

  @Test
  void eachIsTheAuthorOfItsOwnRowAlone() {
    startWith(
        change ->
            connection -> {
              run(connection, "UPDATE sums SET b = b + 1 WHERE id = " + id(change));
              if (id(change) == ODD_ONE) {
                run(connection, "UPDATE sums SET b = b + 1 WHERE id = " + (ODD_ONE - 1));
              }
            });
    insertRange(1, ROWS);
    eventually(() -> assertThat(db.runs()).isEqualTo(ROWS + 1));
    drain();

    assertThat(calls)
        .filteredOn(change -> change.operation() == Operation.UPDATE)
        .extracting(EngineCase::id)
        .containsExactly(ODD_ONE - 1);
  }

  private void startWith(Function<Change<Row>, SqlWork> work) {
    DataSource counted =
        Tampering.with(
            db.dataSource(), sql -> commits.addAndGet(sql.startsWith("XA COMMIT") ? 1 : 0));
    start(
        Afterword.builder(counted)
            .settings(settings().attempts(1))
            .trigger(
                sums()
                    .handle(
                        change -> {
                          calls.add(change);
                          return Outcome.transaction(work.apply(change));
                        })));
  }
}
