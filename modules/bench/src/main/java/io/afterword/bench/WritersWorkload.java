package io.afterword.bench;

import io.afterword.core.AfterwordBuilder;
import io.afterword.core.TriggerSettings;
import io.afterword.fixtures.TestDatabase;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

final class WritersWorkload implements Workload {
  private static final String PLAIN = "No trigger";
  private static final String MINIMAL = "A one-line trigger with no safeguards";
  private static final int WRITERS = 8;

  private static final String PRIORITY = "Afterword with priority";
  private static final String ORDERED = "Afterword with orderBy";

  private enum Capture {
    NONE,
    MINIMAL,
    AFTERWORD,
    PRIORITY,
    ORDERED
  }

  @Override
  public String about() {
    return "What capture costs writers, with no engine running";
  }

  @Override
  public void run(Rig rig) {
    int each = rig.scaled(5_000);
    Results results =
        rig.compare("%,d single-row inserts on each of %d connections", each, WRITERS)
            .add(AfterwordContender.NAME, lab -> measure(lab, each, Capture.AFTERWORD))
            .add(PRIORITY, lab -> measure(lab, each, Capture.PRIORITY))
            .add(ORDERED, lab -> measure(lab, each, Capture.ORDERED))
            .add(MINIMAL, lab -> measure(lab, each, Capture.MINIMAL))
            .add(PLAIN, lab -> measure(lab, each, Capture.NONE))
            .run();
    rig.atLeast("Captured ÷ untriggered", Drain.lead(results, PLAIN), 0.65, 0.8);
    for (String setting : List.of(PRIORITY, ORDERED)) {
      rig.atLeast(setting + " ÷ untriggered", results.ratio(setting, PLAIN, Lab.RATE), 0.6, 0.8);
    }
    rig.atLeast(
        "The one-line trigger ÷ untriggered",
        results.ratio(MINIMAL, PLAIN, Lab.RATE),
        Double.NaN,
        Double.NaN);
    Results updates =
        rig.compare("As many updates of a column that is not watched")
            .add(AfterwordContender.NAME, lab -> measureUpdates(lab, each, Capture.AFTERWORD))
            .add(PLAIN, lab -> measureUpdates(lab, each, Capture.NONE))
            .run();
    rig.atLeast("Unwatched updates ÷ untriggered", Drain.lead(updates, PLAIN), 0.8, 0.9);
  }

  private static void measure(Lab lab, int each, Capture capture) {
    TestDatabase database = lab.database();
    Sums sums = new Sums(database).create();
    install(sums, capture);
    long rows = time(lab, each, sums::insert);
    Lab.expect("Rows", rows, database.number("SELECT COUNT(*) FROM sums"));
    if (capture != Capture.NONE && capture != Capture.MINIMAL) {
      Lab.expect(
          "Captured rows",
          rows,
          database.number("SELECT COUNT(DISTINCT key_hash) FROM afterword_outbox WHERE lane > 0"));
    }
  }

  private static void measureUpdates(Lab lab, int each, Capture capture) {
    TestDatabase database = lab.database();
    Sums sums = new Sums(database).create();
    database.execute("ALTER TABLE sums ADD visits INT NOT NULL DEFAULT 0");
    sums.fill(1, 2L * WRITERS * each);
    install(sums, capture);
    long rows =
        time(
            lab,
            each,
            id -> database.execute("UPDATE sums SET visits = visits + 1 WHERE id = ?", id));
    Lab.expect("Updated rows", rows, database.number("SELECT SUM(visits) FROM sums"));
  }

  private static void install(Sums sums, Capture capture) {
    TriggerSettings plain = TriggerSettings.defaults();
    AfterwordBuilder builder = AfterwordContender.on(List.of(sums), Adder.INSTANT);
    switch (capture) {
      case NONE -> {}
      case MINIMAL -> BareLoop.capture(sums.database());
      case AFTERWORD -> builder.install();
      case PRIORITY -> builder.settings(plain.priority("NEW.b")).install();
      case ORDERED -> builder.settings(plain.orderBy("NEW.b")).install();
    }
  }

  /** Reports the rate of the second of two rounds, and returns how many ids both have written. */
  private static long time(Lab lab, int each, LongConsumer write) {
    AtomicLong ids = new AtomicLong();
    Runnable writer =
        () -> IntStream.range(0, each).forEach(i -> write.accept(ids.incrementAndGet()));
    Writers.together(WRITERS, writer);
    long began = System.nanoTime();
    Writers.together(WRITERS, writer);
    lab.report(Lab.RATE, WRITERS * (double) each / Lab.secondsSince(began));
    return ids.get();
  }
}
