package io.afterword.bench;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

final class UpgradeWorkload implements Workload {
  private static final String SAMPLE = "modules/core/src/test/resources/format-1.sql";
  private static final int RUNS_PER_INSERT = 250_000;

  @Override
  public String about() {
    return "The first start on the tables of release 0.1, with a long history";
  }

  @Override
  public void run(Rig rig) {
    int runs = rig.scaled(10_000_000);
    String name = AfterwordContender.NAME;
    String sample = System.getProperty("afterword.root", ".") + "/" + SAMPLE;
    Results results =
        rig.compare("The first start on format 1, with %,d runs", runs)
            .add(name, lab -> start(lab, sample, runs))
            .once()
            .run();
    rig.atMost("Seconds to the first handled change", results.median(name, Lab.SECONDS), 4, 2);
  }

  private static void start(Lab lab, String sample, int runs) throws IOException {
    TestDatabase database = lab.database();
    store(database, Files.readString(Path.of(sample)), runs);
    long began = System.nanoTime();
    Afterword engine =
        Afterword.builder(database.dataSource())
            .settings(
                TriggerSettings.defaults().mailboxes(1).retention(Duration.ofDays(7), 2L * runs))
            .trigger(
                Trigger.named("sum")
                    .table("sums")
                    .watch("a", "b")
                    .writes("total", "note")
                    .repeatable(true)
                    .handle(change -> Outcome.update("total", 0)))
            .start();
    try (engine) {
      Sums sums = new Sums(database);
      sums.insert(runs + 1L);
      sums.awaitTotals(runs + 1L, runs + 1L);
      lab.report(Lab.SECONDS, Lab.secondsSince(began));

      long packed = runs / 50;
      Lab.await(
          "Packed runs", () -> database.number("SELECT SUM(runs) FROM afterword_pack") >= packed);
      lab.report("runs packed a second", (double) packed / Lab.secondsSince(began));
      for (long key : List.of(100L, (long) runs)) {
        Lab.expect(
            "Runs of row " + key,
            1,
            engine.operations().history().timeline("sum", key).entries().size());
      }
    }
    Lab.expect("Runs", runs + 1L, database.runs());
  }

  /** The checked-in sample, as if its one mailbox had ended this many changes and had none open. */
  private static void store(TestDatabase database, String sample, int runs) {
    for (String sql : sample.replaceAll("(?s)DELIMITER.*", "").split(";\\s*\n", -1)) {
      if (!sql.isBlank()
          && !sql.matches("(?s)\\s*INSERT INTO afterword_(run|waiting|journal|node) .*")) {
        database.execute(sql);
      }
    }
    database.execute("DELETE FROM afterword_outbox WHERE lane <> 0");
    database.execute("ALTER TABLE afterword_outbox AUTO_INCREMENT = " + (runs + 1L));
    // The format's version, the number of events, and the next change's number.
    database.execute(
        "UPDATE afterword_snapshot SET snapshot_payload = X'01%016x%016x'".formatted(4, runs + 1L));
    for (long from = 1; from <= runs; from += RUNS_PER_INSERT) {
      database.execute(
          """
          INSERT INTO afterword_run
          SELECT lane, seq, seq, seq, @@timestamp * 1e6, @@timestamp * 1e6, 1, 0, 0, 0, 0, 1, NULL, JSON_ARRAY('total', CONCAT(seq))
          FROM afterword_mailbox, seq_%d_to_%d
          """
              .formatted(from, Math.min(runs, from + RUNS_PER_INSERT - 1)));
    }
  }
}
