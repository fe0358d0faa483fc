package io.afterword.bench;

import io.afterword.core.Afterword;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

final class StatementsWorkload implements Workload {
  private static final String INSERT = "A lone insert";
  private static final String UPDATE = "A lone update that replaces a result";
  private static final String STATEMENTS = "statements";

  /**
   * From the writer's statement until the engine is quiet. The hook's insert is the writer's, and
   * polls are made with no change too.
   */
  private static final String LOGGED =
      """
      SELECT COUNT(*) FROM mysql.general_log WHERE command_type IN ('Query', 'Execute')
        AND argument NOT LIKE '%general_log%' AND argument NOT LIKE '%/* writer */%'
        AND argument NOT LIKE 'SELECT lane FROM afterword_outbox%'
        AND argument NOT LIKE 'INSERT INTO afterword_outbox%'
      """;

  @Override
  public String about() {
    return "The statements that the server logs for a lone change, polls aside";
  }

  @Override
  public void run(Rig rig) {
    int rows = Math.max(3, rig.scaled(40));
    Results results =
        rig.compare("Statements for each of %,d changes", rows)
            .add(
                INSERT,
                lab -> measure(lab, rows, "INSERT INTO sums (a, b, id) VALUES (1, 2, ? + 1000000)"))
            .add(UPDATE, lab -> measure(lab, rows, "UPDATE sums SET a = a + 1 WHERE id = ?"))
            .run();
    rig.atMost(INSERT + ": statements", results.median(INSERT, STATEMENTS), 14, 10);
  }

  /** The lower quartile leaves out the heartbeats and checkpoints that fall among them. */
  private static void measure(Lab lab, int rows, String write) {
    TestDatabase database = lab.database();
    Sums sums = new Sums(database).create();
    try (Afterword engine = AfterwordContender.on(List.of(sums), Adder.INSTANT).start()) {
      sums.fill(1, rows);
      engine.drain(Duration.ofMinutes(1));
      LockSupport.parkNanos(Duration.ofSeconds(5).toNanos());
      double[] counts = new double[rows];
      for (int i = 0; i < rows; i++) {
        database.execute("TRUNCATE mysql.general_log");
        database.execute("SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON");
        database.execute(write + " /* writer */", i + 1);
        String open = "SELECT COUNT(*) /* writer */ FROM sums WHERE NOT total <=> a + b";
        Lab.await("the total", () -> database.number(open) == 0);
        LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
        database.execute("SET GLOBAL general_log = OFF");
        counts[i] = (double) database.number(LOGGED);
      }
      lab.report(STATEMENTS, Lab.percentile(counts, 0.25));
      lab.report("with background work, mean", Arrays.stream(counts).average().orElseThrow());
    }
  }
}
