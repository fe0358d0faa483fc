package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Outcome;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Job;
import io.afterword.core.operations.JobRequest;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A write-back that cannot go on holds up its own row, and no other. */
class BlockedRowTest extends EngineCase {
  @ParameterizedTest
  @ValueSource(strings = {"forget", "cancel", "refit"})
  void aTransactionThatMeetsALockDoesNotHoldUpARestartOfTheMailboxes(String cause)
      throws Exception {
    db.execute("CREATE TABLE ledger (id INT PRIMARY KEY, entries INT)");
    db.execute("INSERT INTO ledger VALUES (1, 0)");
    insert(2, 0, 0);
    Connection holder = begin("SELECT * FROM ledger FOR UPDATE");
    start(
        sums()
            .repeatable(true)
            .handle(
                change -> {
                  calls.add(change);
                  return id(change) == 1
                      ? sql("UPDATE ledger SET entries = entries + 1")
                      : id(change) == 2 ? Outcome.retryAfter(Duration.ofDays(1)) : add(change);
                }));
    insert(1, 1, 1);
    eventually(() -> assertThat(calls).hasSize(1));
    long epoch = db.number("SELECT MAX(epoch) FROM afterword_mailbox");

    CompletableFuture<?> operation = CompletableFuture.runAsync(() -> restartMailboxes(cause));

    eventually(() -> assertThat(count("afterword_mailbox WHERE epoch > " + epoch)).isEqualTo(3));
    insertRange(11, 30);
    eventually(() -> assertThat(count("sums WHERE total = a + b")).isEqualTo(20));
    assertThat(operation).succeedsWithin(PATIENCE);
    holder.close();
    drain();
    assertThat(db.number("SELECT entries FROM ledger")).isOne();
  }

  private void restartMailboxes(String cause) {
    Operations operations = Operations.connect(db.dataSource());
    if (cause.equals("refit")) {
      db.execute("ALTER TABLE sums MODIFY a BIGINT");
    } else if (cause.equals("forget")) {
      db.execute("UPDATE sums SET a = 2 WHERE id = 2");
      operations.history().forget("sums", 2);
    } else {
      Job job = operations.jobs().start(JobRequest.backfill("sum", "id = 2"));
      eventually(() -> assertThat(count("afterword_waiting")).isOne());
      operations.jobs().cancel(job.id());
    }
  }

  @Test
  void anOperatorRetriesADeadLetterBesideALongTransaction() throws Exception {
    Connection holder = begin("DO GET_LOCK(DATABASE(), 0)");
    AtomicBoolean broken = new AtomicBoolean(true);
    start(
        sums()
            .handle(
                change ->
                    broken.get()
                        ? Outcome.fail("no")
                        : id(change) == 2
                            ? sql("DO GET_LOCK(DATABASE(), 600), RELEASE_LOCK(DATABASE())")
                            : add(change)),
        settings().mailboxes(1).timeout(Duration.ofMinutes(10)));
    insert(1, 1, 1);
    drain();
    broken.set(false);
    insert(2, 2, 2);
    awaitWaitForUserLock();

    assertThat(Operations.connect(db.dataSource()).deadLetters().retry("sum", Filter.all()))
        .isOne();
    insert(3, 3, 3);

    eventually(() -> assertThat(totals()).containsExactly("2", null, "6"));
    holder.close();
    drain();
    assertThat(runs()).hasSize(3).containsOnly(RunStatus.DONE);
  }

  @Test
  void aLongTransactionWhoseMailboxGotANewOwnerIsRolledBack() throws Exception {
    Connection holder = begin("DO GET_LOCK(DATABASE(), 0)");
    start(
        sums()
            .handle(
                change -> {
                  calls.add(change);
                  return sql(
                      "UPDATE sums SET hits = hits + " + calls.size(),
                      "DO GET_LOCK(DATABASE(), 600), RELEASE_LOCK(DATABASE())");
                }),
        settings().mailboxes(1).timeout(Duration.ofMinutes(10)));
    insert(1, 1, 1);
    awaitWaitForUserLock();

    db.execute("UPDATE afterword_mailbox SET epoch = epoch + 1");
    holder.close();

    eventually(() -> assertThat(runs()).containsExactly(RunStatus.DONE));
    assertThat(db.number("SELECT hits FROM sums")).as("the second call's alone").isEqualTo(2);
  }

  @Test
  void aRowWhoseUpdateNeedsAMissingTableWaitsAlone() {
    db.execute(
        """
        CREATE TRIGGER audit BEFORE UPDATE ON sums FOR EACH ROW
          IF NEW.id % 50 = 7 THEN INSERT INTO audit VALUES (NEW.id); END IF
        """);
    start(
        sums().handleBatch(changes -> changes.stream().map(this::add).toList()),
        settings().mailboxes(1));
    insertRange(1, 200);
    drain();

    assertThat(db.strings("SELECT id FROM sums WHERE total IS NULL"))
        .containsExactly("7", "57", "107", "157");
    db.execute("CREATE TABLE audit (id INT)");
    advance(Duration.ofMinutes(1));
    assertThat(count("sums WHERE total = a + b")).isEqualTo(200);
    assertThat(calls).hasSize(200);
  }

  private void awaitWaitForUserLock() {
    eventually(
        () ->
            assertThat(
                    count(
                        "information_schema.PROCESSLIST WHERE db = DATABASE() AND state = 'User lock'"))
                .isOne());
  }
}
