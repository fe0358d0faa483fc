package io.afterword.core;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.core.operations.DeadLetters;
import io.afterword.core.operations.Filter;
import io.afterword.fixtures.MariaDbServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Restores that leave {@code 0_afterword} alone, so that only a missing commit shows them. */
class UnmarkedRestoreTest extends EngineCase {
  private static final long SLOW = 1000;

  private final MariaDbServer server = MariaDbServer.shared();
  private final CountDownLatch dumped = new CountDownLatch(1);
  private final CountDownLatch slowCall = new CountDownLatch(1);

  @BeforeEach
  void startEngine() {
    db.execute("CREATE TABLE totals (id BIGINT)");
    start(ledger());
  }

  private AfterwordBuilder ledger() {
    return builder()
        .settings(settings().mailboxes(1))
        .trigger(
            sums()
                .handle(
                    change -> {
                      (id(change) == SLOW ? slowCall : dumped).await();
                      calls.add(change);
                      return sql("INSERT INTO totals VALUES (" + id(change) + ")");
                    }));
  }

  private String without(String table) {
    return "--ignore-table=" + db.name() + "." + table;
  }

  /** One transaction, not yet committed, that puts back the present rows of all tables but sums. */
  private String rowsOnly() {
    return db
            .strings(
                "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME NOT IN ('0_afterword', 'sums')")
            .stream()
            .map(table -> "DELETE FROM " + table + ";\n")
            .collect(joining("", "BEGIN;\n", ""))
        + server.dump(
            db.name(),
            "--compact",
            "--no-create-info",
            "--skip-triggers",
            "--skip-routines",
            "--skip-no-autocommit",
            without("0_afterword"),
            without("sums"));
  }

  private void awaitAccepted() {
    eventually(() -> assertThat(count("afterword_outbox WHERE lane > 0")).isZero());
  }

  private static void expectWaiting(Afterword node) {
    eventually(() -> assertThat(node.health().problems()).anyMatch(p -> p.contains("restored")));
  }

  /** Makes every table look newer than the restore, which spares the test 30 s of quiet. */
  private void shortenTheWait() {
    eventually(
        () -> assertThat(count("0_afterword FOR SYSTEM_TIME ALL WHERE id = 1")).isEqualTo(2));
    server.client(
        db.name(),
        "BEGIN; DELETE FROM 0_afterword; SET timestamp = 1000; INSERT INTO 0_afterword VALUES (1); COMMIT;");
  }

  private void expectEachOnceInTheLedger(int changes) {
    eventually(() -> assertThat(count("totals")).isEqualTo(changes));
    drain();
    assertThat(db.number("SELECT COUNT(DISTINCT id) FROM totals")).isEqualTo(changes);
    assertThat(count("totals")).isEqualTo(changes);
    assertThat(engine.health().problems()).isEmpty();
  }

  @Test
  void anIdleEngineNoticesADumpWithoutTheMarkerAndStopsItsStandbyToo() {
    Afterword active = engine;
    Afterword standby = start(ledger());
    insertRange(1, 20);
    awaitAccepted();
    String dump = server.dump(db.name(), without("0_afterword"));
    dumped.countDown();
    eventually(() -> assertThat(count("totals")).isEqualTo(20));
    eventually(() -> assertThat(count("afterword_progress WHERE first_open_seq = 21")).isOne());

    server.client(db.name(), dump);

    expectWaiting(active);
    expectWaiting(standby);
    standby.close();
    engine = active;
    shortenTheWait();
    insertRange(21, 30);
    expectEachOnceInTheLedger(30);
    assertThat(calls).hasSize(50);
    assertThat(calls.stream().map(Change::id).distinct()).hasSize(30);
  }

  /** The slow call keeps the batch open, so the journal is as it was and only runs are missing. */
  @Test
  void restoredRowsThatLackOnlyEndingsAreNoticed() {
    insertRange(SLOW - 3, SLOW);
    eventually(() -> assertThat(count("afterword_snapshot")).isOne());
    String rows = rowsOnly();
    long events = count("afterword_journal");
    dumped.countDown();
    eventually(() -> assertThat(count("totals")).isEqualTo(3));
    assertThat(count("afterword_journal")).isEqualTo(events);

    server.client(db.name(), rows + "COMMIT;");
    slowCall.countDown();

    expectWaiting(engine);
    shortenTheWait();
    expectEachOnceInTheLedger(4);
  }

  /**
   * A result and a checkpoint would land among the restored rows, under numbers that come again.
   */
  @Test
  void writesThatWaitedForTheRestoresLocksAreRefused() throws SQLException {
    dumped.countDown();
    drain();
    String rows = rowsOnly();
    insert(SLOW, 1, 1);
    awaitAccepted();
    Connection gate = begin("DO GET_LOCK(DATABASE(), 0)");
    CompletableFuture<String> restore =
        CompletableFuture.supplyAsync(
            () ->
                server.client(
                    db.name(), rows + "DO GET_LOCK(DATABASE(), 120), SLEEP(0.2); COMMIT;"));
    awaitStatement("STATE = 'User lock'");
    slowCall.countDown();
    eventually(() -> assertThat(calls).hasSize(1));
    eventually(
        () ->
            assertThat(
                    statements("INFO LIKE 'insert into `afterword_%'")
                        + count("afterword_snapshot"))
                .isPositive());

    gate.close();
    restore.join();

    expectWaiting(engine);
    assertThat(db.runs() + count("afterword_journal") + count("afterword_snapshot")).isZero();
    shortenTheWait();
    insertRange(1, 5);
    expectEachOnceInTheLedger(5);
  }

  @Test
  void whatOperatorsAndPruningRemoveIsNotMissed() {
    engine.close();
    start(
        sums()
            .handle(
                change ->
                    id(change) == 1
                        ? Outcome.fail("refused")
                        : Outcome.retryAfter(Duration.ofDays(1))),
        settings().mailboxes(1));
    DeadLetters deadLetters = engine.operations().deadLetters();
    insertRange(1, 2);
    drain();
    assertThat(deadLetters.retry("sum", Filter.all())).isOne();
    drain();
    assertThat(deadLetters.discard("sum", Filter.all())).isOne();
    eventually(
        () -> {
          clock.advance(Duration.ofDays(30));
          assertThat(count("afterword_run WHERE seq = 1")).isZero();
          assertThat(count("afterword_journal WHERE sequence_number = 1")).isZero();
        });

    drain();
    assertThat(engine.health().warnings()).noneMatch(warning -> warning.contains("went back"));
  }

  private void awaitStatement(String condition) {
    eventually(() -> assertThat(statements(condition)).isPositive());
  }

  private long statements(String condition) {
    return count("information_schema.PROCESSLIST WHERE DB = DATABASE() AND " + condition);
  }
}
