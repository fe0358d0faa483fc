package io.afterword.bench;

import static java.lang.Double.NaN;

final class DrainWorkload implements Workload {
  private static final String TRANSACTIONS = "Outcome.transaction";
  private static final String HOT_ROWS = "Ten hot rows";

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

    int transactions = rig.scaled(250_000);
    int updates = rig.scaled(10_000);
    Results large =
        drain(rig, rig.scaled(500_000), afterword, scheduler, debezium).binaryLog().run();
    rig.atLeast(
        "Afterword ÷ db-scheduler",
        Drain.lead(large, scheduler.name()),
        rig.options().postgres() ? 2 : 7,
        10);
    rig.atLeast("Afterword ÷ Debezium", Drain.lead(large, debezium.name()), 1, 1.3);
    rig.chart().add(large, Lab.RATE);
    if (rig.options().postgres()) {
      return;
    }
    Results others =
        rig.compare("%,d transactions, and %,d updates of ten rows", transactions, updates)
            .add(TRANSACTIONS, lab -> WaysWorkload.transactions(lab, transactions))
            .add(HOT_ROWS, lab -> ShapesWorkload.hotRows(lab, updates))
            .binaryLog()
            .run();
    double scheduled = large.median(scheduler.name(), Lab.RATE);
    rig.atLeast(
        TRANSACTIONS + " ÷ db-scheduler", others.median(TRANSACTIONS, Lab.RATE) / scheduled, 2, 4);
    rig.atLeast(HOT_ROWS + " ÷ db-scheduler", others.median(HOT_ROWS, Lab.RATE) / scheduled, 1, 2);
  }

  private static Comparison drain(Rig rig, int rows, Contender... contenders) {
    Comparison comparison = rig.compare("Drain %,d inserts", rows);
    for (Contender contender : contenders) {
      comparison.add(contender.name(), lab -> Drain.instantly(lab, contender, rows));
    }
    return comparison;
  }
}
