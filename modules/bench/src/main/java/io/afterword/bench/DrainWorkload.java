package io.afterword.bench;

import static java.lang.Double.NaN;

import io.afterword.core.TriggerSettings;

final class DrainWorkload implements Workload {
  @Override
  public String about() {
    return "Drain a backlog of inserts with an instant handler, writing each sum back";
  }

  @Override
  public void run(Rig rig) {
    Results small =
        drain(rig, rig.scaled(200_000), new AfterwordContender(), new DbSchedulerContender()).run();
    rig.atLeast(
        "Smaller backlog: Afterword ÷ db-scheduler",
        lead(small, DbSchedulerContender.NAME),
        4,
        NaN);

    Results large =
        drain(rig, rig.scaled(500_000), new AfterwordContender(), new DbSchedulerContender()).run();
    rig.atLeast("Afterword ÷ db-scheduler", lead(large, DbSchedulerContender.NAME), 7, 10);
    rig.chart().add(large, Lab.RATE);
  }

  private static Comparison drain(Rig rig, int rows, Contender... contenders) {
    Comparison comparison = rig.compare("Drain %,d inserts", rows);
    int concurrency = TriggerSettings.defaults().concurrency();
    for (Contender contender : contenders) {
      comparison.add(
          contender.name(), lab -> Drain.measure(lab, contender, rows, Adder.INSTANT, concurrency));
    }
    return comparison;
  }

  private static double lead(Results results, String peer) {
    return results.ratio(AfterwordContender.NAME, peer, Lab.RATE);
  }
}
