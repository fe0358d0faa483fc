package io.afterword.bench;

import static java.lang.Double.NaN;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

final class FlowWorkload implements Workload {
  private static final String USUAL = "Afterword, none waiting";
  private static final String WAITING = "Afterword, retries waiting";
  private static final String USED = "share of the limit used";
  private static final String PEAK = "most calls in any second";
  private static final int PERIODS = 6;

  @Override
  public String about() {
    return "Healthy rows beside waiting retries, and how closely a rate limit is kept";
  }

  @Override
  public void run(Rig rig) {
    int earlier = rig.scaled(100_000);
    Results retries =
        rig.compare("%,d healthy rows, after as many that succeeded or await a retry", earlier)
            .add(USUAL, lab -> healthyRows(lab, earlier, false))
            .add(WAITING, lab -> healthyRows(lab, earlier, true))
            .run();
    rig.atLeast(
        "Rate with retries waiting ÷ usual", retries.ratio(WAITING, USUAL, Lab.RATE), 0.8, NaN);

    int limit = rig.scaled(1_000);
    String name = AfterwordContender.NAME;
    Results rate =
        rig.compare("A limit of %,d calls a second", limit)
            .add(name, lab -> limited(lab, limit))
            .run();
    rig.atLeast("Share of the limit used", rate.median(name, USED), 0.95, NaN);
    rig.atMost("Most calls in any second of any run", rate.highest(name, PEAK), limit, NaN);
  }

  private static void healthyRows(Lab lab, int rows, boolean earlierOnesWait) throws Exception {
    TestDatabase database = lab.database();
    Sums sums = new Sums(database).create();
    Trigger<AfterwordContender.Sum> first = AfterwordContender.trigger("sums", Adder.INSTANT);
    if (earlierOnesWait) {
      first = first.handle(change -> Outcome.retryAfter(Duration.ofMinutes(10)));
    }
    try (Afterword engine = Afterword.builder(database.dataSource()).trigger(first).start()) {
      sums.fill(1, rows);
      engine.drain(Duration.ofMinutes(5));
    }
    sums.fill(rows + 1L, 2L * rows);
    Stopwatch stopwatch = new Stopwatch(lab);
    Afterword engine =
        AfterwordContender.on(List.of(sums), stopwatch.startedBy(Adder.INSTANT)).start();
    try (engine) {
      stopwatch.stop(sums.awaitTotals(rows + 1L, 2L * rows), rows);
    }
    long waiting = earlierOnesWait ? rows : 0;
    Lab.expect(
        "Waiting changes", waiting, database.number("SELECT COUNT(*) FROM afterword_waiting"));
    Lab.expect(
        "Rows with the right total",
        2L * rows - waiting,
        database.number("SELECT COUNT(*) FROM sums WHERE total = a + b"));
  }

  private static void limited(Lab lab, int limit) {
    int rows = PERIODS * limit;
    Sums sums = new Sums(lab.database()).create();
    new AfterwordContender().backlog(sums, rows);
    Queue<Long> calls = new ConcurrentLinkedQueue<>();
    Adder noting =
        (id, a, b) -> {
          calls.add(System.nanoTime());
          return Adder.INSTANT.add(id, a, b);
        };
    Afterword engine =
        AfterwordContender.on(List.of(sums), noting)
            .settings(TriggerSettings.defaults().rate(limit, Duration.ofSeconds(1)))
            .start();
    try (engine) {
      sums.awaitTotals(1, rows);
    }
    sums.verify(rows);
    long[] times = calls.stream().mapToLong(Long::longValue).sorted().toArray();
    // Whole periods' worth of calls, so that bursts and even spacing are judged alike.
    lab.report(USED, (PERIODS - 2) * 1e9 / (times[rows - limit] - times[limit]));
    lab.report(PEAK, mostInASecond(times));
  }

  static int mostInASecond(long[] nanoTimes) {
    int most = 0;
    int first = 0;
    for (int last = 0; last < nanoTimes.length; last++) {
      while (nanoTimes[last] - nanoTimes[first] >= 1_000_000_000) {
        first++;
      }
      most = Math.max(most, last - first + 1);
    }
    return most;
  }
}
