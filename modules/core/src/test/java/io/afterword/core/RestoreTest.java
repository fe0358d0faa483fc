package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.JobRequest;
import io.afterword.core.operations.Jobs;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A dump by {@code mariadb-dump} is loaded, under a running engine or before one starts. */
class RestoreTest extends EngineCase {
  private final MariaDbServer server = MariaDbServer.shared();
  private final CountDownLatch dumped = new CountDownLatch(1);

  private @Nullable ClusterSettings cluster;

  private AfterwordBuilder ledgers() {
    AfterwordBuilder builder = cluster == null ? builder() : builder().cluster(cluster);
    return builder.trigger(
        sums()
            .handle(
                change -> {
                  dumped.await();
                  calls.add(change);
                  return sql(
                      "INSERT INTO accounts VALUES (" + id(change) + ")",
                      "INSERT INTO totals VALUES (" + id(change) + ")");
                }));
  }

  private void expectWaiting() {
    eventually(
        () -> assertThat(engine.health().problems()).anyMatch(each -> each.contains("restored")));
  }

  /** Dumps with 50 changes in the journal, and then lets them and 10 more end. */
  private String dumpAndGoOn() {
    db.execute("CREATE TABLE accounts (id BIGINT)");
    db.execute("CREATE TABLE totals (id BIGINT)");
    start(ledgers());
    insertRange(1, 50);
    eventually(() -> assertThat(count("afterword_outbox WHERE lane > 0")).isZero());
    String dump = server.dump(db.name());
    dumped.countDown();
    insertRange(51, 60);
    drain();
    return dump;
  }

  private void expectTheDumpsChangesAndNewOnesHandledOnce() {
    insertRange(61, 70);
    eventually(() -> assertThat(count("totals")).isEqualTo(60));
    drain();
    for (String ledger : new String[] {"accounts", "totals"}) {
      assertThat(db.strings("SELECT id FROM " + ledger + " ORDER BY id"))
          .isEqualTo(db.strings("SELECT id FROM sums ORDER BY id"))
          .hasSize(60);
    }
    assertThat(calls).hasSize(120);
    assertThat(calls.stream().map(Change::id).distinct()).hasSize(70);
    assertThat(engine.health().problems()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "DROP DATABASE %1$s; CREATE DATABASE %1$s; USE %1$s;\n"})
  void whatTheDumpHadNotFinishedIsHandledAgain(String first) {
    server.client(db.name(), first.formatted(db.name()) + dumpAndGoOn());

    expectTheDumpsChangesAndNewOnesHandledOnce();
    assertThat(engine.health().warnings()).singleElement().asString().contains("dump");
  }

  @Test
  void aDumpFromBeforeADeploymentLeavesAGapThatIsReported() {
    builder().trigger(sums().when("NEW.a > 5").handle(this::add)).install();
    String dump = server.dump(db.name());
    start(
        builder()
            .trigger(sums().handle(this::add))
            .trigger(Trigger.named("later").table("sums").handle(change -> Outcome.done())));

    server.client(db.name(), dump + "INSERT INTO sums (id, a, b) VALUES (1, 1, 1);");

    for (String trigger : List.of("sum", "later")) {
      eventually(
          () ->
              assertThat(engine.health().warnings())
                  .anyMatch(
                      each ->
                          each.contains("before this definition")
                              && each.endsWith("backfill " + trigger)));
    }
  }

  @Test
  void aClusterFormsAgainAfterARestore() {
    cluster = ClusterSettings.defaults().port(0);
    String dump = dumpAndGoOn();
    Afterword first = engine;
    start(ledgers());
    eventually(() -> assertThat(engine.health().problems()).isEmpty());

    server.client(db.name(), dump);

    for (Afterword node : List.of(first, engine)) {
      eventually(() -> assertThat(node.health().warnings()).anyMatch(w -> w.contains("dump")));
      eventually(() -> assertThat(node.health().problems()).isEmpty());
    }
    insertRange(61, 70);
    eventually(() -> assertThat(count("totals")).isEqualTo(60));
    assertThat(db.number("SELECT COUNT(DISTINCT id) FROM totals")).isEqualTo(60);
    assertThat(calls.stream().map(Change::id).distinct()).hasSize(70);
  }

  /** Its results would go to the old table, which the restore then replaces. */
  @Test
  void anEngineThatStartsDuringARestoreWaitsForItsEnd() throws SQLException {
    String dump = dumpAndGoOn();
    engine.close();
    db.execute("DO SLEEP(1)"); // The server tells tables' ages in whole seconds.
    String last = "DROP TABLE IF EXISTS `totals`;";
    Connection gate = begin("DO GET_LOCK(DATABASE(), 0)");
    String gated = dump.replace(last, "DO GET_LOCK(DATABASE(), 120);" + last);
    CompletableFuture<String> restore =
        CompletableFuture.supplyAsync(() -> server.client(db.name(), gated));
    eventually(
        () ->
            assertThat(
                    count(
                        "information_schema.PROCESSLIST WHERE DB = DATABASE() AND STATE = 'User lock'"))
                .isOne());

    start(ledgers());

    assertThat(engine.health().problems()).singleElement().asString().contains("restored");
    assertThat(calls).hasSize(60);
    gate.close();
    restore.join();
    expectTheDumpsChangesAndNewOnesHandledOnce();

    engine.close();
    assertThat(start(ledgers()).health().problems()).isEmpty();
  }

  @Test
  void withNoEngineDuringTheRestoreOutboxIdsComeAgainAndKeysDoNot() {
    Trigger<Row> trigger = sums().repeatable(true).handle(this::add);
    builder().trigger(trigger).install();
    String dump = server.dump(db.name());

    List<String> lost = keysOfAnInsertAReplayAndABackfill(trigger);
    server.client(db.name(), dump);
    List<String> later = keysOfAnInsertAReplayAndABackfill(trigger);

    assertThat(later).hasSize(3).doesNotContainAnyElementsOf(lost);
    assertThat(later.get(0)).as("its outbox id").endsWith(lost.get(0).substring(19));
  }

  private List<String> keysOfAnInsertAReplayAndABackfill(Trigger<Row> trigger) {
    calls.clear();
    insert(1, 1, 1);
    start(trigger);
    drain();
    Jobs jobs = engine.operations().jobs();
    jobs.await(jobs.start(JobRequest.replay("sum", Filter.all())).id(), PATIENCE);
    jobs.await(jobs.start(JobRequest.backfill("sum", "TRUE")).id(), PATIENCE);
    engine.close();
    return calls.stream().map(Change::id).toList();
  }

  /** The steps of docs/production.md. The original has work in every place where it can wait. */
  @Test
  void aCopyThatIsEmptiedCallsOnlyForItsOwnChanges() {
    Trigger<Row> trigger = sums().repeatable(true);
    Hold hold = new Hold();
    start(
        builder()
            .shutdownGrace(Duration.ofMillis(500))
            .trigger(
                trigger.handle(
                    change ->
                        switch ((int) id(change)) {
                          case 1 -> Outcome.fail("refused");
                          case 2 -> Outcome.retryAfter(Duration.ofMinutes(1));
                          default -> hold.around(this::add).handle(change);
                        })));
    insertRange(1, 2);
    drain();
    insert(3, 3, 3);
    eventually(() -> assertThat(count("afterword_outbox WHERE lane > 0")).isZero());
    engine.close();
    insert(4, 4, 4);
    Operations.connect(db.dataSource()).jobs().start(JobRequest.backfill("sum", "TRUE"));
    TestDatabase original = db;
    db = closing(server.newDatabase());
    server.client(db.name(), server.dump(original.name()));
    insert(5, 5, 5);

    Installation.in(db.dataSource()).uninstallAll(true);
    calls.clear();
    start(sums().repeatable(true).handle(this::add));
    insert(6, 6, 6);
    advance(Duration.ofHours(1));

    assertThat(seen("a")).containsExactly(6L);
    assertThat(engine.operations().jobs().list()).isEmpty();
    assertThat(Operations.connect(original.dataSource()).triggers().status("sum").pending())
        .isEqualTo(3);
  }

  /** It stands still for longer than the engine waits after a restore that looks complete. */
  @ParameterizedTest
  @ValueSource(strings = {"DROP TABLE IF EXISTS `totals`;", "/*!40000 ALTER TABLE `totals` ENABLE"})
  void aSlowRestoreIsWaitedFor(String pauseBefore) {
    String dump = dumpAndGoOn();
    db.execute("DO SLEEP(1)"); // The server tells tables' ages in whole seconds.
    assertThat(dump).contains(pauseBefore);

    CompletableFuture<String> restore =
        CompletableFuture.supplyAsync(
            () ->
                server.client(db.name(), dump.replace(pauseBefore, "DO SLEEP(3);" + pauseBefore)));
    expectWaiting();
    restore.join();

    assertThat(calls).hasSize(60);
    expectTheDumpsChangesAndNewOnesHandledOnce();
  }

  @Test
  void anEngineThatIsWaitingForARestoreCanBeClosed() {
    start(sums().handle(this::hit));
    db.execute("DROP TABLE 0_afterword");
    expectWaiting();

    engine.close();

    assertThat(engine.health().problems()).containsExactly("the engine has stopped");
    eventually(
        () ->
            assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().equals("afterword-supervisor")));
  }
}
