package io.afterword.bench;

/**
 * Times a contender through a backlog, from its first call of the handler until the last row's
 * total is committed. So start-up does not count, and the JVM's warm-up does.
 */
final class Drain {
  private Drain() {}

  static void measure(Lab lab, Contender contender, int rows, Adder adder, int concurrency)
      throws Exception {
    Sums sums = new Sums(lab.database()).create();
    contender.backlog(sums, rows);
    Stopwatch stopwatch = new Stopwatch(lab);
    AutoCloseable engine = contender.start(lab.database(), stopwatch.startedBy(adder), concurrency);
    try (engine) {
      stopwatch.stop(sums.awaitTotals(1, rows), rows);
    }
    sums.verify(rows);
  }
}
