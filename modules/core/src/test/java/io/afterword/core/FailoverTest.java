package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.fixtures.LogLines;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TcpProxy;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A primary and its replica behind one address. The engine's account has all rights. */
class FailoverTest extends EngineCase {
  private static MariaDbServer primary;
  private static MariaDbServer replica;

  private TcpProxy address;
  private DataSource viaAddress;
  private TestDatabase onReplica;

  @BeforeAll
  static void startServers() {
    CompletableFuture<MariaDbServer> second = CompletableFuture.supplyAsync(() -> server(2));
    primary = server(1);
    replica = second.join();
  }

  private static MariaDbServer server(int id) {
    return MariaDbServer.start(
        "--server-id=" + id, "--log-bin=log", "--innodb-flush-log-at-trx-commit=2");
  }

  @AfterAll
  static void stopServers() {
    primary.close();
    replica.close();
  }

  @Override
  protected TestDatabase createDatabase() {
    primary.client("mysql", "SET GLOBAL read_only = 0");
    replica.client("mysql", "SET GLOBAL read_only = 1");
    replica.follow(primary);
    return primary.newDatabase();
  }

  @BeforeEach
  void connect() {
    address = closing(new TcpProxy(primary.port()));
    String url = db.url().replace(":" + primary.port(), ":" + address.port());
    viaAddress = closing(new TestDatabase(db.name(), url)).dataSource();
    onReplica = closing(new TestDatabase(db.name(), replica.url(db.name())));
  }

  private AfterwordBuilder on(DataSource dataSource, Handler<Row> handler) {
    return Afterword.builder(dataSource).settings(settings()).trigger(sums().handle(handler));
  }

  /** The replica gets what the primary has now, and nothing later. */
  private void lag() {
    replica.catchUp(primary);
    replica.client("mysql", "STOP SLAVE");
  }

  private void promote() {
    replica.client("mysql", "SET GLOBAL read_only = 0");
    address.redirect(replica.port());
    db = onReplica;
  }

  private void failOver() {
    promote();
    address.cut();
  }

  private void expectEachWrittenOnce(int rows) {
    eventually(() -> assertThat(count("sums WHERE hits > 0")).isEqualTo(rows));
    drain();
    assertThat(count("sums WHERE hits = 1")).isEqualTo(rows);
    assertThat(runs()).hasSize(rows).containsOnly(RunStatus.DONE);
    assertThat(calls.stream().map(change -> id(change) + " " + change.id()).distinct())
        .hasSize(rows);
    eventually(() -> assertThat(engine.health().problems()).isEmpty());
  }

  private void expectReadOnly() {
    eventually(
        () ->
            assertThat(engine.health().problems())
                .singleElement()
                .asString()
                .contains("read_only"));
  }

  /** What the server has written of its own accord. */
  private static String ownWrites(MariaDbServer server) {
    return server.client("mysql", "SELECT @@gtid_binlog_pos");
  }

  @Test
  void changesWhoseResultsTheReplicaLacksAreHandledAgainWhenThePrimaryIsKilled() {
    CountDownLatch lagging = new CountDownLatch(1);
    start(
        on(
            viaAddress,
            change -> {
              lagging.await();
              return hit(change);
            }));
    insertRange(1, 50);
    eventually(() -> assertThat(count("afterword_outbox WHERE lane > 0")).isZero());
    lag();
    lagging.countDown();
    expectEachWrittenOnce(50);
    assertThat(engine.health().warnings()).isEmpty();

    LogLines log = closing(new LogLines());
    primary.kill();
    try {
      promote();
      expectEachWrittenOnce(50);
    } finally {
      primary.restart();
    }
    assertThat(calls).hasSize(100);
    assertThat(engine.health().warnings()).singleElement().asString().contains("gone back");
    assertThat(log.with("Starting again")).singleElement().asString().contains("gone back");

    engine.close();
    start(on(viaAddress, this::hit));
    insertRange(51, 60);
    expectEachWrittenOnce(60);
  }

  /** Replication stops before the first statement of this kind. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "insert into `afterword_journal`",
        "DELETE t FROM JSON_TABLE",
        "INSERT INTO afterword_(run|pack)",
        "afterword_snapshot.*values"
      })
  void theReplicaMayLackEverythingFromAnyStepOn(String step) {
    Pattern statement = Pattern.compile(step, Pattern.DOTALL | Pattern.CASE_INSENSITIVE);
    AtomicBoolean armed = new AtomicBoolean();
    CompletableFuture<Boolean> lagging = new CompletableFuture<>();
    DataSource watched =
        Tampering.with(
            viaAddress,
            sql -> {
              if (statement.matcher(sql).find()) {
                synchronized (armed) {
                  if (armed.getAndSet(false)) {
                    lag();
                    lagging.complete(true);
                  }
                }
              }
            });
    start(on(watched, this::hit));
    drain();
    armed.set(true);
    insertRange(1, 30);
    expectEachWrittenOnce(30);
    eventually(() -> assertThat(lagging).isDone());

    failOver();
    insertRange(31, 60);
    expectEachWrittenOnce(60);
  }

  @Test
  void aLostChangeIsNotWrittenBackAndTheNextWithItsOutboxIdHasAnotherKey() throws Exception {
    Hold hold = new Hold();
    Handler<Row> held = hold.around(change -> sql("UPDATE sums SET hits = hits + 1"));
    start(
        on(
            viaAddress,
            change -> {
              calls.add(change);
              return held.handle(change);
            }));
    drain();
    lag();
    insert(1, 1, 1);
    hold.awaitCall();

    onReplica.execute("INSERT INTO sums (id, a, b) VALUES (1, 2, 2)");
    failOver();
    hold.release();
    eventually(() -> assertThat(calls).hasSize(2));
    drain();

    assertThat(seen("a")).containsExactly(1L, 2L);
    assertThat(db.number("SELECT hits FROM sums")).isOne();
    List<String> keys = calls.stream().map(Change::id).toList();
    assertThat(keys).doesNotHaveDuplicates();
    assertThat(keys.get(0)).as("its outbox id").endsWith(keys.get(1).substring(19));
  }

  @Test
  void aClusterFormsAgainOnTheReplica() {
    ClusterSettings anyPort = ClusterSettings.defaults().port(0);
    Afterword first = start(on(viaAddress, this::hit).cluster(anyPort));
    start(on(viaAddress, this::hit).cluster(anyPort));
    insertRange(1, 30);
    lag();
    eventually(() -> assertThat(count("sums WHERE hits = 1")).isEqualTo(30));

    failOver();
    insertRange(31, 60);
    eventually(() -> assertThat(count("sums WHERE hits = 1")).isEqualTo(60));
    for (Afterword node : List.of(first, engine)) {
      eventually(() -> assertThat(node.health().warnings()).hasSize(1));
      eventually(() -> assertThat(node.health().problems()).isEmpty());
    }
    assertThat(count("afterword_member WHERE joined")).isEqualTo(2);
    assertThat(count("sums WHERE hits = 1")).isEqualTo(60);
  }

  @Test
  void onAReplicaItCallsAndWritesNothingUntilThatIsPromoted() {
    on(viaAddress, this::hit).install();
    insertRange(1, 20);
    replica.catchUp(primary);
    String before = ownWrites(replica);

    Trigger<Row> redefined = sums().on(Operation.values()).handle(this::hit);
    start(Afterword.builder(onReplica.dataSource()).settings(settings()).trigger(redefined));
    expectReadOnly();
    assertThat(engine.operations().triggers().status()).hasSize(1);
    assertThatThrownBy(() -> engine.operations().triggers().pause("sum"))
        .hasMessageContaining("read_only");
    assertThatThrownBy(() -> engine.drain(Duration.ofSeconds(1))).hasMessageContaining("read_only");
    insertRange(21, 30);
    lag();
    assertThat(calls).isEmpty();
    assertThat(ownWrites(replica)).isEqualTo(before);

    promote();
    expectEachWrittenOnce(30);
    assertThat(calls).hasSize(30);
  }

  @Test
  void behindAProxyThatSendsReadsToTheReplicaItSaysSoAndCallsNothing() {
    on(viaAddress, this::hit).install();
    insertRange(1, 20);
    lag();
    String before = ownWrites(primary);

    start(on(ReadSplitting.between(viaAddress, onReplica.dataSource()), this::hit));

    expectReadOnly();
    assertThatThrownBy(() -> engine.drain(Duration.ofSeconds(1))).hasMessageContaining("read_only");
    assertThat(calls).isEmpty();
    assertThat(ownWrites(primary)).isEqualTo(before);
  }

  /** No connection is cut, so the pool still has those to the old primary. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDemotedPrimaryGetsNoWriteAndWorkResumesOnWhicheverIsPromoted(boolean switchOver)
      throws Exception {
    Hold hold = new Hold();
    start(on(viaAddress, hold.around(this::hit)));
    insertRange(1, 10);
    hold.awaitCall();
    eventually(() -> assertThat(runs()).hasSize(9));

    db.execute("SET GLOBAL read_only = 1");
    expectReadOnly();
    insertRange(11, 20);
    String before = ownWrites(primary);
    hold.release();
    assertThatThrownBy(this::drain).hasMessageContaining("read_only");
    eventually(() -> assertThat(calls).hasSize(10));
    lag();
    assertThat(ownWrites(primary)).isEqualTo(before);
    assertThat(calls).hasSize(10);

    if (switchOver) {
      promote();
    } else {
      db.execute("SET GLOBAL read_only = 0");
    }
    eventually(() -> assertThat(count("sums WHERE hits = 1")).isEqualTo(20));
    if (switchOver) {
      assertThat(ownWrites(primary)).isEqualTo(before);
    } else {
      expectEachWrittenOnce(20);
      assertThat(engine.health().warnings()).isEmpty();
    }
  }
}
