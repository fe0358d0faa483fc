package io.afterword.core;

import static io.afterword.Operation.DELETE;
import static io.afterword.Operation.INSERT;
import static io.afterword.core.RunStatus.DONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.SqlWork;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Test;

/** What outlasts an engine that starts again because its database did, and what must not. */
class SelfRestartTest extends OnOwnServer {

  /** The test goes on with new connections, and the engines with their old pool. */
  private void restartDatabase() {
    // A server's start is known only to the second.
    String uptime = "information_schema.GLOBAL_STATUS WHERE VARIABLE_NAME = 'UPTIME'";
    eventually(() -> assertThat(count(uptime + " AND VARIABLE_VALUE > 1")).isOne());
    server.kill();
    server.restart();
    db = closing(new TestDatabase(db.name(), db.url()));
  }

  private static void awaitRestartOf(Afterword instance) {
    eventually(() -> assertThat(instance.health().warnings()).anyMatch(w -> w.contains("goes on")));
    eventually(() -> assertThat(instance.health().problems()).noneMatch(p -> p.contains("engine")));
  }

  private static void throughout(Duration time, ThrowingRunnable assertion) {
    Awaitility.await().during(time).atMost(time.plusSeconds(20)).untilAsserted(assertion);
  }

  private AfterwordBuilder on(DataSource dataSource) {
    return Afterword.builder(dataSource).clock(clock).settings(settings());
  }

  private Afterword startVersion(Trigger<Row> version, AtomicBoolean cutOff) {
    Tampering.Observer network =
        sql -> {
          if (cutOff.get()) {
            throw new SQLException("No route", "08S01");
          }
        };
    return start(
        on(Tampering.with(db.dataSource(), network))
            .trigger(version.handle(change -> Outcome.done())));
  }

  @Test
  void aVersionThatComesBackLateLosesNoChangeAndOneThatStaysAwayIsForgotten() {
    AtomicBoolean v1CutOff = new AtomicBoolean();
    AtomicBoolean v2CutOff = new AtomicBoolean();
    Trigger<Row> inserts = Trigger.named("sum").table("sums").columns("a").on(INSERT);
    Afterword v1 = startVersion(inserts, v1CutOff);
    Afterword v2 = startVersion(inserts.on(INSERT, DELETE), v2CutOff);
    insertRange(1, 2);
    db.execute("DELETE FROM sums WHERE id = 1");
    eventually(() -> assertThat(runs()).containsExactly(DONE, DONE));

    v1CutOff.set(true);
    v2CutOff.set(true);
    restartDatabase();
    db.execute("UPDATE afterword_node SET seen_at = seen_at - 10000000");
    v1CutOff.set(false);
    awaitRestartOf(v1);
    throughout(
        Duration.ofSeconds(3),
        () ->
            assertThat(db.strings("SELECT DISTINCT declaration FROM afterword_handler"))
                .hasSize(2));
    db.execute("DELETE FROM sums WHERE id = 2");

    v2CutOff.set(false);
    awaitRestartOf(v2);
    v1.close();
    eventually(
        () -> {
          clock.advance(Duration.ofSeconds(2));
          assertThat(runs()).containsExactly(DONE, DONE, DONE, DONE);
        });
    clock.advance(Duration.ofMinutes(1));
    eventually(() -> assertThat(count("afterword_handler")).isOne());
  }

  @Test
  void aTriggerThatNoLongerFitsWaitsAloneUntilItDoes() {
    db.execute("CREATE TABLE jobs (id INT PRIMARY KEY, size INT)");
    Trigger<Row> jobs = Trigger.named("job").table("jobs").watch("size");
    start(builder().trigger(sums().handle(this::add)).trigger(jobs.handle(job -> Outcome.done())));
    db.execute("ALTER TABLE jobs DROP COLUMN size");

    restartDatabase();
    insert(1, 1, 2);
    eventually(() -> assertThat(totals()).containsExactly("3"));
    awaitRestartOf(engine);
    eventually(
        () ->
            assertThat(engine.health().problems())
                .singleElement()
                .asString()
                .contains("trigger job", "drifted", "size"));

    db.execute("ALTER TABLE jobs ADD COLUMN size INT");
    eventually(() -> assertThat(engine.health().problems()).isEmpty());
    db.execute("INSERT INTO jobs VALUES (1, 1)");
    eventually(() -> assertThat(runs()).containsExactly(DONE, DONE));
  }

  @Test
  void workThatWasStillToRunIsClosedOnce() throws SQLException {
    class Work implements SqlWork, AutoCloseable {
      final AtomicInteger closings = new AtomicInteger();

      @Override
      public void run(Connection connection) throws SQLException {
        EngineCase.run(connection, "DO GET_LOCK(DATABASE(), 600), RELEASE_LOCK(DATABASE())");
      }

      @Override
      public void close() {
        closings.incrementAndGet();
      }
    }
    List<Work> made = new CopyOnWriteArrayList<>();
    begin("DO GET_LOCK(DATABASE(), 0)");
    start(
        sums()
            .handle(
                change -> {
                  Work work = new Work();
                  made.add(work);
                  return Outcome.transaction(work);
                }));
    insertRange(1, 10);
    eventually(() -> assertThat(made).hasSize(10));

    restartDatabase();
    awaitRestartOf(engine);
    eventually(
        () -> {
          clock.advance(Duration.ofSeconds(2));
          assertThat(runs()).hasSize(10);
        });
    eventually(() -> assertThat(made).extracting(work -> work.closings.get()).containsOnly(1));
  }

  @Test
  void handlersThatHangKeepTheirSlotsAndStayInHealth() {
    Semaphore answers = new Semaphore(0);
    closing(() -> answers.release(1000));
    Trigger<Row> hanging =
        sums()
            .handle(
                change -> {
                  calls.add(change);
                  answers.acquireUninterruptibly();
                  return Outcome.done();
                });
    start(builder().handlerSlots(3).trigger(hanging));
    insertRange(1, 10);
    eventually(() -> assertThat(calls).hasSize(3));

    restartDatabase();
    awaitRestartOf(engine);
    throughout(Duration.ofSeconds(2), () -> assertThat(calls).hasSize(3));
    assertThat(engine.health().warnings()).anyMatch(w -> w.contains("3 of them"));

    answers.release(1000);
    eventually(
        () -> {
          clock.advance(Duration.ofSeconds(2));
          assertThat(runs()).hasSize(10).containsOnly(DONE);
          assertThat(engine.health().warnings()).noneMatch(w -> w.contains("have not returned"));
        });
  }

  @Test
  void aStartThatFailsAtItsLastStepLeavesNothingRunning() {
    Thread starter = Thread.currentThread();
    Set<Thread> others = ConcurrentHashMap.newKeySet();
    Tampering.Observer pool =
        sql -> {
          if (!Thread.currentThread().equals(starter)) {
            others.add(Thread.currentThread());
          } else if (Arrays.toString(starter.getStackTrace()).contains("Rollout.install")) {
            eventually(() -> assertThat(others).anyMatch(t -> t.getName().endsWith("heartbeat")));
            throw new IllegalStateException("The pool is suspended");
          }
        };

    assertThatThrownBy(
            () ->
                start(on(Tampering.with(db.dataSource(), pool)).trigger(sums().handle(this::add))))
        .hasStackTraceContaining("The pool is suspended");
    eventually(() -> assertThat(others).noneMatch(Thread::isAlive));
  }
}
