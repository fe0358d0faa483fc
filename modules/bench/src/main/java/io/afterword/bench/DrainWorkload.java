package io.afterword.bench;

import static java.lang.Double.NaN;

final class DrainWorkload implements Workload {
  @Override
  public String about() {
    return "Drain a backlog of inserts with an instant handler, writing each sum back";
  }

  @Override
  public void run(Rig rig) {
    Contender afterword = new AfterwordContender();
    Contender scheduler = new DbSchedulerContender();
    Contender debezium = new DebeziumContender();

    Results small = drain(rig, rig.scaled(200_000), afterword, scheduler).once().run();
    rig.atLeast(
        "Smaller backlog: Afterword ÷ db-scheduler", Drain.lead(small, scheduler.name()), 4, NaN);

    Results large =
        drain(rig, rig.scaled(500_000), afterword, scheduler, debezium).binaryLog().run();
    rig.atLeast("Afterword ÷ db-scheduler", Drain.lead(large, scheduler.name()), 7, 10);
    rig.atLeast("Afterword ÷ Debezium", Drain.lead(large, debezium.name()), NaN, 1);
    rig.chart().add(large, Lab.RATE);
  }

  private static Comparison drain(Rig rig, int rows, Contender... contenders) {
    Comparison comparison = rig.compare("Drain %,d inserts", rows);
    for (Contender contender : contenders) {
      comparison.add(contender.name(), lab -> Drain.instantly(lab, contender, rows));
    }
    return comparison;
  }
}
