package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/**
 * Writers are never failed and never made to wait. Theirs is a lock wait of 0, so any would show.
 */
class WritersTest extends EngineCase {
  private static final String NO_WAITING = "SET innodb_lock_wait_timeout = 0";

  @Test
  void installingBehindAnOpenTransactionQueuesNoInsertAndNamesTheBlocker() throws Exception {
    Connection blocker = begin("INSERT sums (id) VALUES (0)");
    long blockerId = new Session(blocker).number("SELECT CONNECTION_ID()");
    AfterwordBuilder builder = builder().trigger(sums().handle(this::add));
    CompletableFuture<Void> install =
        CompletableFuture.runAsync(() -> builder.installTimeout(Duration.ofSeconds(3)).install());
    Connection writer = begin("SET lock_wait_timeout = 1");
    for (int id = 1; !install.isDone(); id++) {
      run(writer, "INSERT sums (id, a, b) VALUES (" + id + ", 1, 1)", "COMMIT", "DO SLEEP(0.01)");
    }
    assertThatThrownBy(install::join).hasMessageContaining("connection " + blockerId + " since");

    blocker.rollback();
    builder.install();
    run(blocker, "INSERT sums (id, a, b) VALUES (0, 1, 1)");
    start(builder);
    assertThat(engine.health().isHealthy()).as("a restart needs no DDL, so no lock").isTrue();
  }

  @Test
  void eightWritersAndAnOpenNinthMeetNoLockAndNoDelay() throws Exception {
    start(sums().handle(this::add));
    Connection ninth = begin("INSERT sums (id, a, b) VALUES (0, 1, 1)");
    List<Callable<Void>> writers = new ArrayList<>();
    for (int w = 0; w < 8; w++) {
      int first = 1 + w * 150;
      Connection connection = begin(NO_WAITING);
      writers.add(
          () -> {
            for (int id = first; id < first + 150; id++) {
              run(connection, "INSERT sums (id, a, b) VALUES (" + id + ", 1, 1)", "COMMIT");
            }
            return null;
          });
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    for (Future<Void> writer : threads.invokeAll(writers)) {
      writer.get();
    }
    threads.shutdown();
    eventually(() -> assertThat(count("sums WHERE total = 2")).isEqualTo(1200));
    ninth.commit();
    eventually(() -> assertThat(count("sums WHERE total = 2")).isEqualTo(1201));
  }

  @Test
  void aBulkInsertOnOneTableHoldsUpNoInsertOnAnother() throws Exception {
    db.execute("CREATE TABLE bulk (id INT PRIMARY KEY, x INT)");
    builder()
        .trigger(sums().handle(this::add))
        .trigger(Trigger.named("bulk").table("bulk").handle(this::add))
        .install();
    // The bulk statement stays in progress, at its last row, until the named lock is released.
    Connection gate = begin("DO GET_LOCK('bulk', 0)");
    Connection loader = begin();
    CompletableFuture<Integer> bulk =
        CompletableFuture.supplyAsync(
            () -> {
              try {
                return new Session(loader)
                    .update(
                        "INSERT bulk SELECT seq, IF(seq = 50000, GET_LOCK('bulk', 100), 0) FROM seq_1_to_50000");
              } catch (SQLException e) {
                throw new IllegalStateException(e);
              }
            });
    Connection single = begin(NO_WAITING);
    AtomicInteger id = new AtomicInteger();
    eventually(
        () -> {
          boolean atLastRow =
              count("information_schema.PROCESSLIST WHERE STATE = 'User lock'") == 1;
          run(single, "INSERT sums (id) VALUES (" + id.incrementAndGet() + ")", "COMMIT");
          assertThat(atLastRow).isTrue();
        });
    run(gate, "DO RELEASE_LOCK('bulk')");
    assertThat(bulk.get()).isEqualTo(50_000);
    loader.commit();
  }

  @Test
  void aDumpStyleLoadLocksNobodyOutAndAnErrorUndoesOnlyItsStatement() throws Exception {
    insert(0, 0, 0);
    builder().trigger(sums().handle(this::add)).install();
    Connection dump =
        begin("SET foreign_key_checks = 0, unique_checks = 0", "INSERT sums (id) VALUES (1)");
    begin(NO_WAITING, "INSERT sums (id) VALUES (2)", "COMMIT");
    assertThatThrownBy(() -> run(dump, "INSERT sums (id) VALUES (1)"))
        .hasMessageContaining("Duplicate");
    dump.commit();
    assertThat(count("sums")).isEqualTo(3);
    assertThat(count("afterword_outbox WHERE lane > 0")).isEqualTo(2);
  }

  @Test
  void aWriteBackThatNeedsALockedParentNeverMakesTheApplicationAVictim() throws Exception {
    db.execute(
        "CREATE TABLE parent (id INT PRIMARY KEY, x INT) SELECT seq id, 0 x FROM seq_1_to_100");
    db.execute("ALTER TABLE sums ADD FOREIGN KEY (total) REFERENCES parent (id)");
    builder().trigger(sums().handle(this::add)).install();
    insertRange(1, 50);
    Connection application = begin("UPDATE parent SET x = 1 WHERE id = 30");
    start(sums().handle(this::add));
    eventually(() -> assertThat(count("sums WHERE total IS NOT NULL")).isEqualTo(49));
    run(application, "UPDATE sums SET note = 'mine'", "COMMIT");
    advance(Duration.ofSeconds(5));
    assertThat(count("sums WHERE total = a + b AND note = 'mine'")).isEqualTo(50);
    assertThat(calls).hasSize(50);
  }

  @Test
  void aFrozenWriteBackLosesItsLocksAndIsStillAppliedOnce() throws Exception {
    CountDownLatch frozen = new CountDownLatch(1);
    CountDownLatch thawed = new CountDownLatch(1);
    start(
        sums()
            .handle(
                change ->
                    Outcome.transaction(
                        connection -> {
                          run(connection, "UPDATE sums SET hits = hits + 1");
                          frozen.countDown();
                          thawed.await();
                        })));
    insert(1, 1, 1);
    frozen.await();
    begin("SET innodb_lock_wait_timeout = 30", "UPDATE sums SET note = 'free'", "COMMIT");
    thawed.countDown();
    drain();
    assertThat(count("sums WHERE hits = 1 AND note = 'free'")).isOne();
  }

  @Test
  void aSharedPoolOfFourStarvesNobodyAndNothingLeaks() throws Exception {
    TestDatabase small = closing(new TestDatabase(db.name(), db.url()));
    small.dataSource().setMaximumPoolSize(4);
    String state =
        """
        SELECT CONCAT_WS(' ', @@sql_mode, @@time_zone, @@innodb_lock_wait_timeout, @@lock_wait_timeout, @@idle_transaction_timeout, @@tx_isolation, @@autocommit, @@net_write_timeout,
          @@in_transaction, @@in_predicate_conversion_threshold, (SELECT COUNT(VARIABLE_VALUE) FROM information_schema.USER_VARIABLES))
        """;
    List<String> clean = small.strings(state);
    start(
        Afterword.builder(small.dataSource())
            .trigger(
                sums()
                    .handle(
                        change ->
                            id(change) % 3 == 0
                                ? hit(change)
                                : id(change) % 50 == 1 ? sql("SELECT nonsense") : add(change)))
            .settings(settings().attempts(1)));
    for (int id = 1; id <= 600; id++) {
      small.execute("INSERT sums (id, a, b) VALUES (?, 1, 1)", id);
      assertThat(small.strings(state)).isEqualTo(clean);
    }
    drain();
    assertThat(runs()).hasSize(600);
  }

  @Test
  void writesWorkAfterEveryStepOfAnUninstall() throws Exception {
    start(sums().handle(this::add), settings().clearOnChange(true));
    engine.close();
    AtomicInteger id = new AtomicInteger();
    DataSource checking =
        Tampering.with(
            db.dataSource(),
            sql -> {
              if (sql.contains("DROP ")) {
                insert(id.incrementAndGet(), 1, 1);
                db.execute("UPDATE sums SET a = a + 1");
                db.execute("DELETE FROM sums");
              }
            });
    Installation.in(checking).uninstallAll(true);
    assertThat(id).hasValueGreaterThan(10);
    assertThat(count("information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE()")).isOne();
  }

  @Test
  void anUpsertThatChangesNothingHasTheDocumentedWaysToItsKey() throws SQLException {
    db.execute("CREATE TABLE tags (id INT AUTO_INCREMENT PRIMARY KEY, name CHAR(9) UNIQUE)");
    db.execute("INSERT INTO tags VALUES (7, 'red')");
    builder()
        .trigger(Trigger.named("tag").table("tags").watch("name").handle(change -> Outcome.done()))
        .install();
    String upsert =
        "INSERT INTO tags (name) VALUES ('red') ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)";
    try (Statement statement = begin().createStatement()) {
      statement.executeUpdate(upsert, Statement.RETURN_GENERATED_KEYS);
      assertThat(statement.getGeneratedKeys().next()).as("the limit under promise 6").isFalse();
      for (String way : List.of("SELECT LAST_INSERT_ID()", upsert + " RETURNING id")) {
        ResultSet key = statement.executeQuery(way);
        assertThat(key.next()).isTrue();
        assertThat(key.getInt(1)).isEqualTo(7);
      }
    }
  }
}
