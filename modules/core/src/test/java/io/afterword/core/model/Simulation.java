package io.afterword.core.model;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.BatchHandler;
import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.core.Operations;
import io.afterword.core.RunStatus;
import io.afterword.core.Tampering;
import io.afterword.core.Trigger;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.operations.DeadLetters;
import io.afterword.core.operations.Filter;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.net.ConnectException;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import javax.sql.DataSource;

/**
 * One seeded schedule of writes, answers, SQL failures, crashes, stale owners, deployments and an
 * operator's retries. After every step the engine must agree with the reference model.
 */
final class Simulation {
  private static final int STEPS = 1500;

  private record OpenCall(
      SimulatedNode node, List<Change<Row>> changes, CompletableFuture<List<Outcome>> answer) {}

  /** Every write, call and ending, in order. */
  final List<String> trace = new ArrayList<>();

  private final TestDatabase db;
  private final Mix mix;
  private final Random random;
  private final ReferenceModel model = new ReferenceModel();
  private final Application application;
  private final DataSource faulty;
  private final List<OpenCall> openCalls = new ArrayList<>();
  private final List<Change<Row>> newCalls = new ArrayList<>();
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");
  private SimulatedNode node;
  private SimulatedNode stale;
  private int deployments;
  private long lastOutboxId;
  private boolean failSql;
  private boolean calm;

  /** The engine has a pool of its own, whose statements fail now and then. */
  Simulation(TestDatabase db, DataSource enginePool, Mix mix, int seed) {
    this.db = db;
    this.mix = mix;
    this.random = new Random(31L * seed + mix.ordinal());
    this.application = new Application(db, model, random, trace);
    // Statements after the commit fail too, which makes a commit that looks lost. A rollback does
    // not, since the server would then let go of its locks in its own time.
    this.faulty =
        Tampering.with(
            enginePool,
            sql -> {
              if (failSql
                  && !sql.matches("ROLLBACK|XA (END|ROLLBACK).*")
                  && random.nextInt(100) == 0) {
                throw new SQLException("cut", "08S01");
              }
            });
  }

  void run() throws SQLException {
    deploy();
    for (int step = 0; step < STEPS; step++) {
      step(step);
    }
    calm = true;
    quieten();
    int rounds = 0;
    for (List<ReferenceModel.Entry> letters = letters(); !letters.isEmpty(); letters = letters()) {
      assertThat(rounds++).as("retries come to an end").isLessThan(20);
      letters.forEach(letter -> retry(letter, true));
      quieten();
    }
    model.checkTheEnd();
    assertThat(
            db.number("SELECT COUNT(*) FROM afterword_outbox WHERE lane > 0")
                + db.number("SELECT COUNT(*) FROM afterword_waiting"))
        .as("nothing is left")
        .isZero();
  }

  private void step(int step) throws SQLException {
    int dice = random.nextInt(1000);
    if (mix.isRedeployed() && step % 400 == 399) {
      deployments++;
      if (mix == Mix.ADDED_COLUMN) {
        application.addColumn("added" + deployments);
      }
      deploy();
    } else if (dice < 110) {
      write();
    } else if (dice < 220 && !openCalls.isEmpty()) {
      answer(
          openCalls.remove(random.nextInt(openCalls.size())),
          mix == Mix.OUTAGE_WITH_EXPIRY && step / 400 % 2 == 1);
    } else if (dice >= 220 && dice < 270) {
      now = now.plusMillis(random.nextInt(2500));
      node.tick();
    } else if ((dice >= 270 && dice < 274) || node.hasFailed()) {
      restart();
    } else if (dice >= 274 && dice < 286) {
      operate();
    } else {
      runOneStep(stale != null && dice > 900 ? stale : node);
    }
  }

  private void deploy() throws SQLException {
    model.version = mix.version(deployments);
    trace.add("deployed " + deployments);
    Afterword.builder(db.dataSource())
        .settings(model.version.settings())
        .trigger(trigger())
        .install();
    db.execute("UPDATE afterword_owner SET crew = 'crew'");
    restart();
  }

  /** The old node either dies, or lives on as a stale owner. */
  private void restart() throws SQLException {
    if (node != null) {
      node.loseLease();
    }
    stale = random.nextBoolean() ? node : null;
    openCalls.removeIf(call -> call.node() != stale);
    node =
        new SimulatedNode(
            faulty, trigger(), model.version.settings(), new SimulatedClock(), random);
  }

  private Trigger<Row> trigger() {
    return model
        .version
        .trigger()
        .handleBatch(
            new BatchHandler<>() {
              @Override
              public List<Outcome> handle(List<Change<Row>> changes) {
                throw new UnsupportedOperationException();
              }

              @Override
              public CompletionStage<List<Outcome>> handleAsync(List<Change<Row>> changes) {
                newCalls.addAll(changes);
                openCalls.add(new OpenCall(node, changes, new CompletableFuture<>()));
                return openCalls.get(openCalls.size() - 1).answer();
              }
            });
  }

  private void write() throws SQLException {
    Optional<ReferenceModel.Entry> expected = application.write();
    List<long[]> captured = newInOutbox();
    assertThat(captured).as("what a write captures").hasSize(expected.isPresent() ? 1 : 0);
    expected.ifPresent(
        change -> {
          change.id = captured.get(0)[0];
          model.changes.put(change.id, change);
          trace.add("captured " + change.id);
        });
  }

  private void answer(OpenCall call, boolean outage) {
    int dice = calm ? 100 : random.nextInt(100);
    if (outage || dice < 4) {
      call.answer().completeExceptionally(new ConnectException());
    } else if (dice < 16) {
      call.answer().completeExceptionally(new IOException("failed"));
    } else {
      call.answer()
          .complete(
              call.changes().stream()
                  .map(
                      change ->
                          dice < 20
                              ? Outcome.retryAfter(ofSeconds(2))
                              : dice < 28 ? Outcome.fail("refused") : result(number(change)))
                  .toList());
    }
  }

  private Outcome result(long number) {
    if (!mix.isLedger()) {
      return Outcome.update("x", number).and("y", number);
    }
    return Outcome.transaction(
        connection -> {
          try (Statement statement = connection.createStatement()) {
            statement.execute("INSERT INTO ledger (entry) VALUES (" + number + ")");
          }
        });
  }

  private void operate() {
    List<ReferenceModel.Entry> letters = letters();
    if (!letters.isEmpty()) {
      ReferenceModel.Entry letter = letters.get(random.nextInt(letters.size()));
      int dice = random.nextInt(10);
      if (dice == 0) {
        Operations.connect(db.dataSource()).deadLetters().discard("sum", filter(letter));
        node.look();
        observe();
      } else {
        retry(letter, dice < 3);
      }
    }
  }

  private void retry(ReferenceModel.Entry letter, boolean late) {
    DeadLetters letters = Operations.connect(db.dataSource()).deadLetters();
    boolean retried =
        (late ? letters.retryLate("sum", filter(letter)) : letters.retry("sum", filter(letter)))
            == 1;
    trace.add((retried ? "retried " : "kept ") + letter.id);
    if (late || !mix.isLedger() || model.isPassed(letter)) {
      assertThat(retried)
          .as("whether letter %s is retried", letter.id)
          .isEqualTo(late || !mix.isLedger());
    }
    if (retried) {
      letter.status = null;
      letter.retried = true;
      letter.late = late;
      node.look();
    }
  }

  private List<ReferenceModel.Entry> letters() {
    return model.changes.values().stream()
        .filter(change -> change.status == RunStatus.DEAD)
        .toList();
  }

  private Filter filter(ReferenceModel.Entry letter) {
    return Filter.all()
        .id(
            Captured.id(
                db.number("SELECT captured_at FROM afterword_run WHERE outbox_id = ?", letter.id),
                letter.id));
  }

  private void runOneStep(SimulatedNode of) {
    if (!of.steps.isEmpty()) {
      failSql = !calm;
      of.steps.remove(random.nextInt(of.steps.size())).run();
      failSql = false;
      observe();
    }
  }

  /** Tells the model what the engine has done since it was last asked. */
  private void observe() {
    for (Change<Row> call : newCalls) {
      trace.add("call " + call.id() + " " + call.row());
      model.called(number(call), call);
    }
    newCalls.clear();
    int before = trace.size();
    for (List<Object> run :
        db.rows("SELECT outbox_id, status FROM afterword_run ORDER BY outbox_id")) {
      long id = ((Number) run.get(0)).longValue();
      RunStatus status = RunStatus.values()[((Number) run.get(1)).intValue()];
      if (model.changes.get(id).status != status) {
        trace.add(status + " " + id);
        model.ended(id, status);
      }
    }
    if (trace.size() > before) {
      for (long[] fresh : newInOutbox()) {
        trace.add("fresh " + fresh[0] + " after " + fresh[1]);
        model.madeFresh(fresh[0], fresh[1]);
      }
      application.compare();
    }
  }

  /** The id and the position of each change that the outbox has gained. */
  private List<long[]> newInOutbox() {
    List<long[]> found =
        db
            .rows(
                "SELECT id, position FROM afterword_outbox WHERE lane > 0 AND id > ? ORDER BY id",
                lastOutboxId)
            .stream()
            .map(
                row ->
                    new long[] {
                      ((Number) row.get(0)).longValue(), ((Number) row.get(1)).longValue()
                    })
            .toList();
    found.forEach(row -> lastOutboxId = row[0]);
    return found;
  }

  private void quieten() throws SQLException {
    for (int idleRounds = 0, rounds = 0; idleRounds < 12; rounds++) {
      assertThat(rounds).as("work comes to an end").isLessThan(3000);
      int before = trace.size();
      if (node.hasFailed()) {
        restart();
      }
      now = now.plusSeconds(3);
      node.tick();
      // A timer for a time still to come sets itself again, so the list need not become empty.
      for (int i = 0; i < 60; i++) {
        runOneStep(node);
        if (!openCalls.isEmpty()) {
          answer(openCalls.remove(0), false);
        }
      }
      idleRounds = trace.size() == before ? idleRounds + 1 : 0;
    }
    application.compare();
  }

  /** The outbox id, which the idempotency key ends in. */
  private static long number(Change<Row> change) {
    return UUID.fromString(change.id()).getLeastSignificantBits() & Long.MAX_VALUE;
  }

  private final class SimulatedClock extends Clock {
    @Override
    public Instant instant() {
      return now;
    }

    @Override
    public ZoneId getZone() {
      return ZoneOffset.UTC;
    }

    @Override
    public Clock withZone(ZoneId zone) {
      throw new UnsupportedOperationException();
    }
  }
}
