package io.afterword.bench;

import io.afterword.core.Afterword;
import java.lang.management.ManagementFactory;
import java.util.List;

final class StartupWorkload implements Workload {
  @Override
  public String about() {
    return "Time from the launch of the JVM to the first committed write-back";
  }

  @Override
  public void run(Rig rig) {
    int history = rig.scaled(1_000_000);
    String name = AfterwordContender.NAME;
    Results results =
        rig.compare("Start-up with %,d changes of history", history)
            .sharing(lab -> Drain.instantly(lab, new AfterwordContender(), history))
            .add(name, StartupWorkload::start)
            .run();
    rig.atMost("Seconds to the first handled change", results.median(name, Lab.SECONDS), 4, 2);
  }

  private static void start(Lab lab) {
    Sums sums = new Sums(lab.database());
    long id = lab.database().number("SELECT MAX(id) + 1 FROM sums");
    sums.insert(id);
    Afterword engine = AfterwordContender.on(List.of(sums), Adder.INSTANT).start();
    try (engine) {
      sums.awaitTotals(id, id);
      lab.report(Lab.SECONDS, ManagementFactory.getRuntimeMXBean().getUptime() / 1e3);
    }
    sums.verify(id);
  }
}
