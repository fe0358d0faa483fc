package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.fixtures.MariaDbServer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A dump by {@code mariadb-dump} is loaded under a running engine. */
class RestoreTest extends EngineCase {
  private final MariaDbServer server = MariaDbServer.shared();
  private final CountDownLatch dumped = new CountDownLatch(1);

  /** Dumps with 50 changes in the journal, and then lets them and 10 more end. */
  private String dumpAndGoOn() {
    db.execute("CREATE TABLE accounts (id BIGINT)");
    db.execute("CREATE TABLE totals (id BIGINT)");
    start(
        sums()
            .handle(
                change -> {
                  dumped.await();
                  calls.add(change);
                  return sql(
                      "INSERT INTO accounts VALUES (" + id(change) + ")",
                      "INSERT INTO totals VALUES (" + id(change) + ")");
                }));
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
    drain();
    for (String ledger : new String[] {"accounts", "totals"}) {
      assertThat(db.strings("SELECT id FROM " + ledger + " ORDER BY id"))
          .isEqualTo(db.strings("SELECT id FROM sums ORDER BY id"))
          .hasSize(60);
    }
    assertThat(calls).hasSize(120);
    assertThat(calls.stream().map(Change::id).distinct()).hasSize(70);
    assertThat(engine.health().problems()).isEmpty();
    assertThat(engine.health().warnings()).singleElement().asString().contains("dump");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "DROP DATABASE %1$s; CREATE DATABASE %1$s; USE %1$s;\n"})
  void whatTheDumpHadNotFinishedIsHandledAgain(String first) {
    server.client(db.name(), first.formatted(db.name()) + dumpAndGoOn());

    expectTheDumpsChangesAndNewOnesHandledOnce();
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
    eventually(
        () -> assertThat(engine.health().problems()).anyMatch(each -> each.contains("restored")));
    restore.join();

    assertThat(calls).hasSize(60);
    expectTheDumpsChangesAndNewOnesHandledOnce();
  }

  @Test
  void anEngineThatIsWaitingForARestoreCanBeClosed() {
    start(sums().handle(this::hit));
    db.execute("DROP TABLE 0_afterword");
    eventually(
        () -> assertThat(engine.health().problems()).anyMatch(each -> each.contains("restored")));

    engine.close();

    assertThat(engine.health().problems()).containsExactly("the engine has stopped");
    eventually(
        () ->
            assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().equals("afterword-supervisor")));
  }
}
