package io.afterword.bench;

import static java.lang.Double.NaN;

import io.afterword.core.Afterword;
import io.afterword.core.Operations;
import io.afterword.core.operations.History;
import io.afterword.core.operations.Timeline;
import io.afterword.fixtures.TestDatabase;
import java.util.Random;

final class BacklogWorkload implements Workload {
  private static final String SMALL = "Afterword, small backlog";
  private static final String LARGE = "Afterword, large backlog";
  private static final String TIMELINE = "timeline p99, ms";

  @Override
  public String about() {
    return "Drain a huge backlog in a small heap, then look rows up in the history that it leaves";
  }

  @Override
  public void run(Rig rig) {
    int rows = rig.scaled(500_000);
    Results results =
        rig.compare("Backlogs of %,d and %,d changes, with a 256 MB heap", rows, 10 * rows)
            .jvmOptions("-Xmx256m")
            .once()
            .add(SMALL, lab -> measure(lab, rows))
            .add(LARGE, lab -> measure(lab, 10 * rows))
            .run();
    rig.atLeast("Rate: large ÷ small", results.ratio(LARGE, SMALL, Lab.RATE), 0.8, NaN);
    rig.atMost(
        "A row's timeline in the large history, p99, ms", results.median(LARGE, TIMELINE), 50, NaN);
  }

  private static void measure(Lab lab, int rows) throws Exception {
    Drain.instantly(lab, new Observed(lab), rows);
    History history = Operations.connect(lab.database().dataSource()).history();
    double[] millis =
        new Random(1).longs(200, 1, rows + 1L).mapToDouble(id -> timeline(history, id)).toArray();
    lab.report("timeline p50, ms", Lab.percentile(millis, 0.5));
    lab.report(TIMELINE, Lab.percentile(millis, 0.99));
  }

  /** Asks for the status a few times, once the engine has its mailboxes full. */
  private record Observed(Lab lab) implements Contender {
    @Override
    public String name() {
      return AfterwordContender.NAME;
    }

    @Override
    public void backlog(Sums sums, int rows) {
      new AfterwordContender().backlog(sums, rows);
    }

    @Override
    public AutoCloseable start(TestDatabase database, Adder adder, int concurrency) {
      Afterword engine = new AfterwordContender().start(database, adder, concurrency);
      Lab.await("the first run", () -> database.runs() > 0);
      double[] millis = new double[5];
      for (int i = 0; i < millis.length; i++) {
        long began = System.nanoTime();
        engine.operations().triggers().status("sums");
        millis[i] = Lab.secondsSince(began) * 1e3;
      }
      lab.report("status during the drain, ms", Lab.percentile(millis, 0.5));
      return engine;
    }
  }

  private static double timeline(History history, long id) {
    long began = System.nanoTime();
    Timeline timeline = history.timeline("sums", id);
    double millis = Lab.secondsSince(began) * 1e3;
    Lab.expect(
        "Finished changes in a row's timeline",
        1,
        timeline.entries().stream().filter(e -> e.run() != null).count());
    return millis;
  }
}
