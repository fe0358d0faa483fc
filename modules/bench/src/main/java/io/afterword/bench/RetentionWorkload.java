package io.afterword.bench;

import io.afterword.core.Afterword;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

final class RetentionWorkload implements Workload {
  private static final String PRUNING = "Pruning as fast as runs arrive";
  private static final String KEEPING = "No pruning";
  private static final String BYTES = "bytes a run";
  private static final int ROWS_PER_INSERT = 100;
  private static final int WRITERS = 2;

  /** The writers wait while the engine is this far behind, so that the rate is one that lasts. */
  private static final int MAX_BACKLOG = 20_000;

  @Override
  public String about() {
    return "Writers and the engine together for five minutes, with and without pruning";
  }

  @Override
  public void run(Rig rig) {
    int seconds = rig.scaled(300);
    int kept = rig.scaled(300_000);
    Results results =
        rig.compare("Writers and the engine together for %d s", seconds)
            .add(PRUNING, lab -> measure(lab, seconds, kept))
            .add(KEEPING, lab -> measure(lab, seconds, Long.MAX_VALUE))
            .run();
    rig.atLeast("Pruning ÷ no pruning", results.ratio(PRUNING, KEEPING, Lab.RATE), 0.9, 0.97);
    rig.atMost("Bytes of history a run, journal aside", results.median(KEEPING, BYTES), 70, 40);
  }

  private static void measure(Lab lab, int seconds, long kept) throws Exception {
    TestDatabase database = lab.database();
    Sums sums = new Sums(database).create();
    Stopwatch stopwatch = new Stopwatch(lab);
    CallCount calls = new CallCount();
    AtomicLong rows = new AtomicLong();
    TriggerSettings settings = TriggerSettings.defaults().retention(Duration.ofDays(7), kept);
    Afterword engine =
        AfterwordContender.on(List.of(sums), stopwatch.startedBy(calls.of(Adder.INSTANT)))
            .settings(settings)
            .start();
    try (engine) {
      long began = System.nanoTime();
      Writers.together(
          WRITERS,
          () -> {
            do {
              long last = rows.addAndGet(ROWS_PER_INSERT);
              sums.fill(last - ROWS_PER_INSERT + 1, last);
              calls.await(last - MAX_BACKLOG);
            } while (Lab.secondsSince(began) < seconds);
          });
      long ended = System.nanoTime();
      long left = database.runs();
      calls.await(rows.get());
      stopwatch.stop(ended, rows.get());
      sums.awaitTotals(Math.max(1, rows.get() - 5 * MAX_BACKLOG), rows.get());
      lab.report("runs stored at the end", (double) left);
    }
    sums.verify(rows.get());
    database.execute("ANALYZE TABLE afterword_run, afterword_pack");
    long bytes =
        database.number(
            "SELECT SUM(DATA_LENGTH + INDEX_LENGTH) FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME IN ('afterword_run', 'afterword_pack')");
    lab.report(BYTES, (double) bytes / (double) database.runs());
  }
}
