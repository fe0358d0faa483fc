package io.afterword.bench;

import io.afterword.fixtures.TestDatabase;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

final class WritersWorkload implements Workload {
  private static final String PLAIN = "No trigger";
  private static final String MINIMAL = "A one-line trigger with no safeguards";
  private static final int WRITERS = 8;

  private enum Capture {
    NONE,
    MINIMAL,
    AFTERWORD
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
            .add(MINIMAL, lab -> measure(lab, each, Capture.MINIMAL))
            .add(PLAIN, lab -> measure(lab, each, Capture.NONE))
            .run();
    rig.atLeast("Captured ÷ untriggered", Drain.lead(results, PLAIN), 0.6, 0.8);
    rig.atLeast(
        "The one-line trigger ÷ untriggered",
        results.ratio(MINIMAL, PLAIN, Lab.RATE),
        Double.NaN,
        Double.NaN);
  }

  private static void measure(Lab lab, int each, Capture capture) {
    TestDatabase database = lab.database();
    Sums sums = new Sums(database).create();
    if (capture == Capture.AFTERWORD) {
      new AfterwordContender().backlog(sums, 0);
    } else if (capture == Capture.MINIMAL) {
      BareLoop.capture(database);
    }
    AtomicLong rows = new AtomicLong();
    write(sums, each, rows);
    long began = System.nanoTime();
    write(sums, each, rows);
    lab.report(Lab.RATE, WRITERS * (double) each / Lab.secondsSince(began));
    Lab.expect("Rows", rows.get(), database.number("SELECT COUNT(*) FROM sums"));
    if (capture == Capture.AFTERWORD) {
      Lab.expect(
          "Captured rows",
          rows.get(),
          database.number("SELECT COUNT(DISTINCT key_hash) FROM afterword_outbox WHERE lane > 0"));
    }
  }

  private static void write(Sums sums, int each, AtomicLong ids) {
    Runnable writer =
        () -> IntStream.range(0, each).forEach(i -> sums.insert(ids.incrementAndGet()));
    Stream.generate(() -> CompletableFuture.runAsync(writer, task -> new Thread(task).start()))
        .limit(WRITERS)
        .toList()
        .forEach(CompletableFuture::join);
  }
}
