package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.fixtures.TcpProxy;
import io.afterword.fixtures.TestDatabase;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Crashes between steps, and a database that goes away. */
class OutageTest extends OnOwnServer {
  private TcpProxy proxy;
  private TestDatabase viaProxy;

  OutageTest() {
    super("--innodb-flush-log-at-trx-commit=2");
  }

  /** An account without SUPER, which read_only would let through. */
  @BeforeEach
  void connectThroughAProxy() {
    db.execute("CREATE USER " + db.name());
    db.execute("GRANT ALL ON " + db.name() + ".* TO " + db.name());
    db.execute(
        "CREATE TRIGGER counts BEFORE UPDATE ON sums FOR EACH ROW SET NEW.hits = OLD.hits + 1");
    proxy = closing(new TcpProxy(server.port()));
    viaProxy =
        closing(
            new TestDatabase(
                db.name(),
                db.url().replace(":" + server.port(), ":" + proxy.port()).replace("root", db.name())
                    + "&connectTimeout=1000"));
    viaProxy.dataSource().setConnectionTimeout(1000);
    viaProxy.dataSource().setValidationTimeout(500);
  }

  private Afterword startOn(DataSource dataSource, Handler<Row> handler) {
    return start(
        Afterword.builder(dataSource)
            .settings(settings().attempts(1))
            .trigger(sums().handle(handler)));
  }

  private Outcome eitherKind(Change<Row> change) {
    return id(change) % 2 == 0 ? hit(change) : add(change);
  }

  private void expectEachWrittenOnce(int rows) {
    eventually(() -> assertThat(runs()).hasSize(rows));
    drain();
    assertThat(runs()).hasSize(rows).containsOnly(RunStatus.DONE);
    assertThat(count("sums WHERE hits = 1")).isEqualTo(rows);
    assertThat(calls.stream().map(change -> id(change) + " " + change.id()).distinct())
        .hasSize(rows);
    assertThat(calls).extracting(Change::attempt).containsOnly(1);
  }

  /** From the named statement on, the first engine reaches the database no more. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "insert into `afterword_journal`",
        "DELETE t FROM JSON_TABLE",
        "INSERT INTO afterword_(run|pack)",
        "UPDATE sums SET hits",
        "UPDATE JSON_TABLE|UPDATE `sums`",
        "XA COMMIT",
        "afterword_snapshot.*values"
      })
  void aCrashAtAnyStepLeavesOneWriteBackForEachChange(String step) {
    AtomicBoolean armed = new AtomicBoolean();
    AtomicBoolean crashed = new AtomicBoolean();
    Pattern statement = Pattern.compile(step, Pattern.DOTALL | Pattern.CASE_INSENSITIVE);
    startOn(
        Tampering.with(
            viaProxy.dataSource(),
            sql -> {
              if (crashed.get() || (armed.get() && statement.matcher(sql).find())) {
                crashed.set(true);
                proxy.cut();
                throw new SQLException("crashed", "08S01");
              }
            }),
        this::eitherKind);
    armed.set(true);
    insertRange(1, 40);
    eventually(() -> assertThat(crashed).isTrue());
    engine.halt();
    db.execute("DELETE FROM afterword_node");
    startOn(db.dataSource(), this::eitherKind);
    expectEachWrittenOnce(40);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE JSON_TABLE.*COMMIT|UPDATE `sums`.*COMMIT",
        "XA COMMIT",
        "DELETE t FROM.*(COMMIT|UUID_SHORT)",
        "insert into `afterword_journal`.*autocommit=1"
      })
  void aLostReplyToCommitRepeatsNothing(String request) {
    startOn(viaProxy.dataSource(), this::eitherKind);
    drain();
    CompletableFuture<Boolean> lost = proxy.cutAt(request, true);
    insertRange(1, 40);
    expectEachWrittenOnce(40);
    assertThat(lost).isDone();
    assertThat(calls).hasSize(40);
  }

  @ParameterizedTest
  @ValueSource(strings = {"stopped", "silent", "read only"})
  void workResumesByItselfAfterAnOutageWithNoAttemptUsed(String outage) throws Exception {
    CountDownLatch down = new CountDownLatch(1);
    CountDownLatch called = new CountDownLatch(20);
    startOn(
        viaProxy.dataSource(),
        change -> {
          called.countDown();
          down.await();
          return eitherKind(change);
        });
    insertRange(1, 20);
    called.await();
    switch (outage) {
      case "stopped" -> server.kill();
      case "silent" -> proxy.silence(true);
      default -> db.execute("SET GLOBAL read_only = 1");
    }
    down.countDown();
    eventually(
        () ->
            assertThat(engine.health().problems()).singleElement().asString().contains("database"));
    switch (outage) {
      case "stopped" -> server.restart();
      case "silent" -> proxy.silence(false);
      default -> db.execute("SET GLOBAL read_only = 0");
    }
    insertRange(21, 40);
    expectEachWrittenOnce(40);
    assertThat(engine.health().isHealthy()).isTrue();
  }

  @Test
  void idleConnectionsThatTheServerClosedDoNoHarm() {
    viaProxy.dataSource().setConnectionInitSql("SET wait_timeout = 1");
    startOn(viaProxy.dataSource(), this::eitherKind);
    insertRange(1, 20);
    drain();
    String aborted =
        "SELECT VARIABLE_VALUE + 0 FROM information_schema.GLOBAL_STATUS WHERE VARIABLE_NAME = 'ABORTED_CLIENTS'";
    long before = db.number(aborted);
    eventually(() -> assertThat(db.number(aborted)).isGreaterThan(before));
    insertRange(21, 40);
    expectEachWrittenOnce(40);
  }
}
