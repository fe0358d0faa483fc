package io.afterword.bench;

import io.afterword.core.Afterword;
import java.io.IOException;
import java.util.List;

final class IdleWorkload implements Workload {
  private static final int TRIGGERS = 50;
  private static final String JVM = "JVM, % of a core";
  private static final String DATABASE = "MariaDB, % of a core";
  private static final String QUERIES = "queries/s";
  private static final String FIRST = "first change, ms";

  @Override
  public String about() {
    return "What 50 triggers cost during a quiet minute, and how soon the next change is written back";
  }

  @Override
  public void run(Rig rig) {
    int quiet = rig.scaled(60_000);
    String name = AfterwordContender.NAME;
    Results results =
        rig.compare(
                "Idle with %d triggers; costs are of the last two thirds of %,d ms",
                TRIGGERS, quiet)
            .add(name, lab -> measure(lab, quiet))
            .run();
    double cpu = results.median(name, JVM) + results.median(name, DATABASE);
    rig.atMost("% of a core, JVM and MariaDB together", cpu, 2, 0.5);
    rig.atMost("Queries a second", results.median(name, QUERIES), 25, Double.NaN);
    rig.atMost("First change after the quiet, ms", results.median(name, FIRST), 150, 20);
  }

  private static void measure(Lab lab, int quietMillis) throws Exception {
    Arrivals arrivals = new Arrivals();
    List<Sums> tables = Sums.several(lab.database(), TRIGGERS);
    Afterword engine = AfterwordContender.on(tables, Adder.INSTANT).listener(arrivals).start();
    Sums woken = tables.get(0);
    try (engine) {
      tables.forEach(sums -> sums.insert(1));
      tables.forEach(sums -> sums.awaitTotals(1, 1));
      Thread.sleep(quietMillis / 3);
      reportCosts(lab, quietMillis * 2L / 3);
      woken.insert(2);
      lab.report(FIRST, arrivals.millisAfter(System.nanoTime(), 2));
    }
    tables.forEach(sums -> sums.verify(sums.equals(woken) ? 2 : 1));
  }

  private static void reportCosts(Lab lab, long millis) throws IOException, InterruptedException {
    ProcessHandle server = lab.server();
    long queries = queries(lab);
    double jvm = Lab.cpuSeconds(ProcessHandle.current());
    double database = Lab.cpuSeconds(server);
    long began = System.nanoTime();
    Thread.sleep(millis);
    double seconds = Lab.secondsSince(began);
    lab.report(JVM, 100 * (Lab.cpuSeconds(ProcessHandle.current()) - jvm) / seconds);
    lab.report(DATABASE, 100 * (Lab.cpuSeconds(server) - database) / seconds);
    lab.report(QUERIES, (queries(lab) - queries - 1) / seconds);
  }

  private static long queries(Lab lab) {
    return lab.database()
        .number(
            "SELECT CAST(variable_value AS SIGNED) FROM information_schema.global_status"
                + " WHERE variable_name = 'QUESTIONS'");
  }
}
