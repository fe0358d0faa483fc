package io.afterword.bench;

import io.afterword.core.TriggerSettings;

/**
 * Times a contender through a backlog, from its first call of the handler until the last row's
 * total is committed. So start-up does not count, and the JVM's warm-up does.
 */
final class Drain {
  private Drain() {}

  /** With a handler that takes no time, and as many calls in flight as Afterword's default. */
  static void instantly(Lab lab, Contender contender, int rows) throws Exception {
    measure(lab, contender, rows, Adder.INSTANT, TriggerSettings.defaults().concurrency());
  }

  /** Afterword's rate divided by another's. */
  static double lead(Results results, String other) {
    return results.ratio(AfterwordContender.NAME, other, Lab.RATE);
  }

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
