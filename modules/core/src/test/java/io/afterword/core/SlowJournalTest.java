package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.Row;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class SlowJournalTest extends EngineCase {
  private static final int ROWS = 1500;

  @Test
  void aMailboxTakesInAllThatEndedWhileItsEventWaited() throws Exception {
    CountDownLatch answer = new CountDownLatch(1);
    Trigger<Row> trigger =
        sums()
            .handle(
                change -> {
                  calls.add(change);
                  answer.await();
                  return Outcome.retryAfter(Duration.ofHours(1));
                });
    start(trigger, settings().mailboxes(1).concurrency(ROWS));
    insertRange(1, ROWS);
    eventually(() -> assertThat(calls).hasSize(ROWS));
    eventually(() -> assertThat(count("afterword_snapshot")).isPositive());
    Connection lock =
        begin(
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
            "SELECT * FROM afterword_journal FOR UPDATE");
    insert(ROWS + 1, 1, 1);
    eventually(
        () ->
            assertThat(
                    count(
                        "information_schema.PROCESSLIST WHERE DB = DATABASE() AND INFO LIKE 'insert into `afterword_journal%'"))
                .isOne());

    answer.countDown();
    eventually(() -> assertThat(engine.operations().triggers().status("sum").running()).isZero());
    lock.rollback();

    eventually(() -> assertThat(count("afterword_waiting")).isEqualTo(ROWS + 1));
    assertThat(engine.health().problems()).isEmpty();
  }
}
