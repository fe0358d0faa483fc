package io.afterword.bench;

import io.afterword.core.AfterwordBuilder;
import io.afterword.fixtures.TestDatabase;
import java.io.Serializable;
import java.util.List;
import java.util.function.Function;

/**
 * Runs each case at one size and at ten times that, and judges how time and memory grow. The small
 * size should fill the mailboxes' windows, which take about 25,000 changes or an eighth of the
 * heap.
 */
final class Growth {
  /** Samples of the live heap differ by about this much from run to run. */
  private static final double HEAP_NOISE = 1.25;

  interface Scenario extends Serializable {
    void run(Lab lab, int changes) throws Exception;
  }

  record Case(String name, int small, Scenario scenario) {}

  interface Start {
    AutoCloseable calling(Adder adder) throws Exception;
  }

  private Growth() {}

  static Results compare(Rig rig, String title, List<Case> cases) {
    Comparison comparison =
        rig.compare("%s, with a 256 MB heap", title).jvmOptions("-Xmx256m").once();
    for (Case each : cases) {
      int changes = rig.scaled(each.small());
      Scenario scenario = each.scenario();
      comparison.add(small(each.name()), lab -> scenario.run(lab, changes));
      comparison.add(large(each.name()), lab -> scenario.run(lab, 10 * changes));
    }
    Results results = comparison.run();
    for (Case each : cases) {
      String name = each.name();
      rig.atMost(
          name + ": growth of time",
          results.ratio(large(name), small(name), Lab.SECONDS),
          11,
          Double.NaN);
      rig.atMost(
          name + ": growth of heap",
          results.ratio(large(name), small(name), Lab.HEAP),
          HEAP_NOISE,
          Double.NaN);
    }
    return results;
  }

  static String large(String name) {
    return name + ", large";
  }

  private static String small(String name) {
    return name + ", small";
  }

  /**
   * Starts an engine and times it from its first call until this many more runs are committed. The
   * heap is sampled after each of the first three quarters of the calls.
   */
  static void measure(Lab lab, TestDatabase database, int changes, Start start) throws Exception {
    long runs = database.runs() + changes;
    lab.report("changes", changes);
    Stopwatch stopwatch = new Stopwatch(lab);
    CallCount calls = new CallCount();
    AutoCloseable engine = start.calling(stopwatch.startedBy(calls.of(Adder.INSTANT)));
    try (engine) {
      for (long quarter = 1; quarter < 4; quarter++) {
        calls.await(changes * quarter / 4);
        lab.sampleHeap();
      }
      calls.await(changes);

      Lab.await("a run for every change", () -> database.runs() >= runs);
      stopwatch.stop(System.nanoTime(), changes);
    }
    Lab.expect("Runs", runs, database.runs());
  }

  /** Installs a trigger on a table that exists, inserts rows, and measures their drain. */
  static void drainInserts(Lab lab, Sums sums, int rows, Function<Adder, AfterwordBuilder> builder)
      throws Exception {
    builder.apply(Adder.INSTANT).install();
    sums.fill(1, rows);
    measure(lab, sums.database(), rows, adder -> builder.apply(adder).start());
    sums.verify(rows);
  }
}
