package io.afterword.core.model;

import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.BatchHandler;
import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Db;
import io.afterword.core.EngineCase;
import io.afterword.core.RunStatus;
import io.afterword.core.Tampering;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.net.ConnectException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Seeded schedules of writes, answers, SQL failures, crashes and stale owners, checked against
 * promises 1 to 5. Column a is unique to each write and b to each row; the right total is a.
 */
class ModelTest extends EngineCase {
  private static final int KEYS = 12;
  private static final int STEPS = 1500;
  private static final TriggerSettings BASE =
      settings()
          .mailboxes(2)
          .concurrency(3)
          .attempts(3)
          .minBackoff(ofSeconds(4))
          .maxBackoff(ofSeconds(4));

  enum Mix {
    PLAIN(BASE),
    LEDGER(BASE),
    WATCHES_WHAT_IT_WRITES(BASE),
    STRICT(BASE.strict(true).attempts(1000)),
    LATEST_ONLY(BASE.latestOnly(true)),
    DEBOUNCE_WITH_BATCHES(BASE.debounce(ofSeconds(3), ofSeconds(10)).batch(3, ofSeconds(1))),
    PRIORITY_WITH_A_RATE_LIMIT(BASE.priority("MOD(NEW.a, 4)").rate(2, ofSeconds(1))),
    OUTAGE_WITH_EXPIRY(BASE.expiry(ofSeconds(20)).attempts(1000)),
    ORDERING_KEY(BASE.orderBy("MOD(NEW.b, 3)"));

    final TriggerSettings settings;

    Mix(TriggerSettings settings) {
      this.settings = settings;
    }
  }

  private record OpenCall(
      SimulatedNode node, List<Change<Row>> changes, CompletableFuture<List<Outcome>> answer) {}

  private final List<OpenCall> openCalls = new ArrayList<>();
  private final Set<Long> committed = new HashSet<>();
  private final Map<Long, String> keysByWrite = new HashMap<>();
  private final Map<Long, Long> latestCalled = new HashMap<>();
  private final Map<Object, Object> lastTotals = new HashMap<>();
  private Mix mix;
  private Random random;
  private DataSource faulty;
  private SimulatedNode node;
  private SimulatedNode stale;
  private boolean failSql;
  private boolean calm;
  private long writes;
  private long hitsOfDeletedRows;

  static Stream<Object[]> schedules() {
    return Arrays.stream(Mix.values())
        .flatMap(
            mix ->
                IntStream.rangeClosed(1, Integer.getInteger("seeds", 4))
                    .mapToObj(seed -> new Object[] {mix, seed}));
  }

  @Override
  protected TestDatabase createDatabase() {
    return Db.H2.create();
  }

  @ParameterizedTest
  @MethodSource("schedules")
  void thePromisesHold(Mix mix, int seed) throws Exception {
    this.mix = mix;
    random = new Random(31L * seed + mix.ordinal());
    db.execute("CREATE TABLE ledger (n BIGINT AUTO_INCREMENT PRIMARY KEY, a INT, b INT)");
    builder().settings(mix.settings).trigger(trigger()).install();
    db.execute("UPDATE afterword_trigger SET crew = 'crew'");
    // Statements after the commit fail too, which makes a commit that looks lost.
    faulty =
        Tampering.with(
            closing(new TestDatabase(db.name(), db.url())).dataSource(),
            sql -> {
              if (failSql && random.nextInt(60) == 0) {
                throw new SQLException("cut", "08S01");
              }
            });
    restart();
    for (int step = 0; step < STEPS; step++) {
      step(step);
      checkNeverStale();
    }
    quieten();
    checkTheEnd();
  }

  private Trigger<Row> trigger() {
    Trigger<Row> trigger = sums().writes("total").increments("hits");
    return (mix == Mix.WATCHES_WHAT_IT_WRITES ? trigger.watch("a", "b", "total") : trigger)
        .handleBatch(
            new BatchHandler<>() {
              @Override
              public List<Outcome> handle(List<Change<Row>> changes) {
                throw new UnsupportedOperationException();
              }

              @Override
              public CompletionStage<List<Outcome>> handleAsync(List<Change<Row>> changes) {
                calls.addAll(changes);
                openCalls.add(new OpenCall(node, changes, new CompletableFuture<>()));
                return openCalls.get(openCalls.size() - 1).answer();
              }
            });
  }

  private void step(int step) throws SQLException {
    int dice = random.nextInt(1000);
    if (dice < 110) {
      write();
    } else if (dice < 220 && !openCalls.isEmpty()) {
      answer(
          openCalls.remove(random.nextInt(openCalls.size())),
          mix == Mix.OUTAGE_WITH_EXPIRY && step / 400 % 2 == 1);
    } else if (dice < 270) {
      clock.advance(Duration.ofMillis(random.nextInt(2500)));
      node.tick();
    } else if (dice < 274 || node.hasFailed()) {
      restart();
    } else {
      runOneStep(stale != null && dice < 400 ? stale : node);
    }
  }

  private void runOneStep(SimulatedNode of) {
    if (!of.steps.isEmpty()) {
      int before = calls.size();
      failSql = !calm;
      of.steps.remove(random.nextInt(of.steps.size())).run();
      failSql = false;
      List.copyOf(calls.subList(before, calls.size())).forEach(this::checkCall);
    }
  }

  /** The old node either dies, or lives on as a stale owner. */
  private void restart() throws SQLException {
    if (node != null) {
      node.loseLease();
    }
    stale = random.nextBoolean() ? node : null;
    openCalls.removeIf(call -> call.node() != stale);
    TriggerSettings settings =
        mix == Mix.DEBOUNCE_WITH_BATCHES ? mix.settings : mix.settings.batch(1, Duration.ZERO);
    node =
        new SimulatedNode(
            faulty, trigger(), settings, clock, random.nextBoolean() ? 3000 : 1_000_000);
  }

  private void write() throws SQLException {
    long key = random.nextInt(random.nextBoolean() ? 2 : KEYS);
    long a = ++writes;
    boolean exists = count("sums WHERE id = " + key) == 1;
    int dice = random.nextInt(20);
    long free = random.nextInt(KEYS);
    if (exists && dice == 0) {
      hitsOfDeletedRows += db.number("SELECT hits FROM sums WHERE id = ?", key);
      db.execute("DELETE FROM sums WHERE id = ?", key);
      return;
    }
    long newKey = dice == 1 && count("sums WHERE id = " + free) == 0 ? free : key;
    try (Connection writer = db.dataSource().getConnection()) {
      writer.setAutoCommit(false);
      run(
          writer,
          exists
              ? "UPDATE sums SET id = %d, a = %d WHERE id = %d".formatted(newKey, a, key)
              : "INSERT INTO sums (id, a, b) VALUES (%d, %d, %2$d)".formatted(key, a));
      if (dice != 2) {
        writer.commit();
        committed.add(a);
      }
      writer.rollback();
    }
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
                  .map(change -> dice < 20 ? Outcome.retryAfter(ofSeconds(2)) : result(change))
                  .toList());
    }
  }

  private Outcome result(Change<Row> change) {
    long a = number(change, "a");
    return mix == Mix.LEDGER
        ? sql("INSERT INTO ledger (a, b) VALUES (%d, %d)".formatted(a, number(change, "b")))
        : Outcome.update("total", a);
  }

  /** A change that is incomplete here is a run on the current row, which no writer made. */
  private void checkCall(Change<Row> change) {
    long a = number(change, "a");
    long row = number(change, "b");
    assertThat(committed).as("1: only committed changes").contains(a);
    long line = mix == Mix.ORDERING_KEY ? 3 : Long.MAX_VALUE;
    if (!change.incomplete()) {
      assertThat(
              openCalls.stream()
                  .filter(call -> call.node() == node && !call.answer().isDone())
                  .flatMap(call -> call.changes().stream())
                  .filter(open -> !open.incomplete() && number(open, "b") % line == row % line))
          .as("2: one at a time")
          .hasSize(1);
      assertThat(a)
          .as("2: in commit order")
          .isGreaterThanOrEqualTo(latestCalled.getOrDefault(row % line, 0L));
      latestCalled.put(row % line, a);
      assertThat(keysByWrite.computeIfAbsent(a, write -> change.id()))
          .as("3 and 5: one key for each write, and no change from a write-back")
          .isEqualTo(change.id());
    }
  }

  private void checkNeverStale() {
    for (List<Object> row : db.rows("SELECT b, a, total FROM sums")) {
      if (!Objects.equals(lastTotals.put(row.get(0), row.get(2)), row.get(2))) {
        assertThat(row.get(2)).as("4: never stale").isEqualTo(row.get(1));
      }
    }
  }

  private void quieten() throws SQLException {
    calm = true;
    for (int idleRounds = 0, rounds = 0; idleRounds < 12; rounds++) {
      assertThat(rounds).as("work comes to an end").isLessThan(3000);
      int before = calls.size() + runs().size();
      if (node.hasFailed()) {
        restart();
      }
      clock.advance(ofSeconds(3));
      node.tick();
      // A timer for a time still to come sets itself again, so the list need not become empty.
      for (int i = 0; i < 60; i++) {
        runOneStep(node);
        if (!openCalls.isEmpty()) {
          answer(openCalls.remove(0), false);
        }
      }
      checkNeverStale();
      idleRounds = calls.size() + runs().size() == before ? idleRounds + 1 : 0;
    }
  }

  private void checkTheEnd() {
    Map<RunStatus, Long> runs =
        runs().stream().collect(groupingBy(status -> status, Collectors.counting()));
    long rechecks = calls.stream().filter(Change::incomplete).map(Change::id).distinct().count();
    long uncalled =
        runs.getOrDefault(RunStatus.COALESCED, 0L) + runs.getOrDefault(RunStatus.EXPIRED, 0L);
    long done = runs.getOrDefault(RunStatus.DONE, 0L);
    assertThat(committed).hasSizeGreaterThan(100);
    assertThat(
            count("afterword_outbox WHERE lane > 0") + count("afterword_waiting WHERE state < 2"))
        .as("1: nothing is left")
        .isZero();
    assertThat((long) runs().size())
        .as("1: a run for each change")
        .isBetween((long) committed.size(), committed.size() + rechecks);
    assertThat(keysByWrite.size() + uncalled)
        .as("1: a call for each change")
        .isGreaterThanOrEqualTo(committed.size());
    if (mix == Mix.LEDGER) {
      assertThat(db.strings("SELECT a FROM ledger"))
          .as("3: exactly once")
          .hasSize((int) done)
          .doesNotHaveDuplicates();
      assertThat(runs).doesNotContainKey(RunStatus.SUPERSEDED);
      assertThat(count("ledger x JOIN ledger y ON x.b = y.b AND x.n < y.n AND x.a > y.a"))
          .as("2: in order")
          .isZero();
    } else {
      assertThat(db.number("SELECT SUM(hits) FROM sums") + hitsOfDeletedRows)
          .as("3: exactly once")
          .isEqualTo(done);
      assertThat(
              db.strings(
                  "SELECT id FROM sums s WHERE total IS DISTINCT FROM a AND COALESCE((SELECT status FROM afterword_run WHERE row_key = CAST(s.id AS VARCHAR) ORDER BY outbox_id DESC LIMIT 1), 0) NOT IN (2, 4)"))
          .as("4: every row has its result, unless its last change is dead or expired")
          .isEmpty();
    }
    if (mix == Mix.OUTAGE_WITH_EXPIRY) {
      assertThat(runs).containsKey(RunStatus.EXPIRED).doesNotContainKey(RunStatus.DEAD);
    }
  }
}
