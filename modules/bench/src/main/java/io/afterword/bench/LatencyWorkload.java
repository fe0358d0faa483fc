package io.afterword.bench;

import io.afterword.core.Afterword;
import io.afterword.fixtures.TestDatabase;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;

final class LatencyWorkload implements Workload {
  private static final String LOOP = "Bare JDBC loop";
  private static final String P50 = "p50, ms";
  private static final String P99 = "p99, ms";
  private static final String COLD = "p50 in a new JVM, ms";
  private static final double MEAN_GAP_NANOS = 1e9 / 100;

  /**
   * The JVM takes about 24,000 changes to compile their path: four minutes at the measured rate.
   */
  private static final int WARM_UP_FACTOR = 30;

  @Override
  public String about() {
    return "Time from a row's commit to that of its total, at 100 rows/s";
  }

  @Override
  public void run(Rig rig) {
    int rows = rig.scaled(800);
    Results results =
        rig.compare("Commit to write-back, %,d rows arriving at random", rows)
            .add(AfterwordContender.NAME, lab -> measure(lab, rows, LatencyWorkload::afterword))
            .add(LOOP, lab -> measure(lab, rows, BareLoop::new))
            .run();
    rig.atMost(
        "p50: Afterword ÷ the loop", results.ratio(AfterwordContender.NAME, LOOP, P50), 2, 1);
    rig.atMost(
        "p99: Afterword ÷ the loop", results.ratio(AfterwordContender.NAME, LOOP, P99), 3, 1);
    rig.atMost(
        "p50 in a new JVM: Afterword ÷ the loop",
        results.ratio(AfterwordContender.NAME, LOOP, COLD),
        4,
        2);
  }

  private static AutoCloseable afterword(TestDatabase database, Arrivals arrivals) {
    return Afterword.builder(database.dataSource())
        .trigger(AfterwordContender.trigger("sums", Adder.INSTANT))
        .listener(arrivals)
        .start();
  }

  private static void measure(
      Lab lab, int rows, BiFunction<TestDatabase, Arrivals, AutoCloseable> start) throws Exception {
    Sums sums = new Sums(lab.database()).create();
    Arrivals arrivals = new Arrivals();
    int warmUp = WARM_UP_FACTOR * rows;
    AutoCloseable engine = start.apply(lab.database(), arrivals);
    try (engine) {
      lab.report(COLD, Lab.percentile(latencies(sums, arrivals, 1, rows / 2 + 1), 0.5));
      long first = rows / 2 + 2L;
      write(sums, first, warmUp, MEAN_GAP_NANOS / 10);
      sums.awaitTotals(first, first + warmUp - 1);
      double[] millis = latencies(sums, arrivals, first + warmUp, rows);

      lab.report(P50, Lab.percentile(millis, 0.5));
      lab.report(P99, Lab.percentile(millis, 0.99));
      sums.verify(first + warmUp + rows - 1);
    }
  }

  private static double[] latencies(Sums sums, Arrivals arrivals, long firstId, int rows) {
    long[] committed = write(sums, firstId, rows, MEAN_GAP_NANOS);
    double[] millis = new double[rows];
    Arrays.setAll(millis, i -> arrivals.millisAfter(committed[i], firstId + i));
    return millis;
  }

  /** Random gaps keep the writer from falling into step with anyone's polling. */
  private static long[] write(Sums sums, long firstId, int rows, double meanGapNanos) {
    Random random = new Random(1);
    long[] committed = new long[rows];
    long due = System.nanoTime();
    for (int i = 0; i < rows; i++) {
      due += (long) (random.nextExponential() * meanGapNanos);
      LockSupport.parkNanos(due - System.nanoTime());
      sums.insert(firstId + i);
      committed[i] = System.nanoTime();
    }
    return committed;
  }
}
