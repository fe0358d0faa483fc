package io.afterword.bench;

import io.afterword.fixtures.TestDatabase;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

final class WritersWorkload implements Workload {
  private static final String PLAIN = "No trigger";
  private static final int WRITERS = 8;

  @Override
  public String about() {
    return "What capture costs writers, with no engine running";
  }

  @Override
  public void run(Rig rig) {
    int each = rig.scaled(5_000);
    Results results =
        rig.compare("%,d single-row inserts on each of %d connections", each, WRITERS)
            .add(AfterwordContender.NAME, lab -> measure(lab, each, true))
            .add(PLAIN, lab -> measure(lab, each, false))
            .run();
    rig.atLeast("Captured ÷ untriggered", Drain.lead(results, PLAIN), 0.6, 0.8);
  }

  private static void measure(Lab lab, int each, boolean captured) {
    TestDatabase database = lab.database();
    Sums sums = new Sums(database).create();
    if (captured) {
      new AfterwordContender().backlog(sums, 0);
    }
    AtomicLong rows = new AtomicLong();
    write(sums, each / 2, rows);
    long began = System.nanoTime();
    write(sums, each, rows);
    lab.report(Lab.RATE, WRITERS * (double) each / Lab.secondsSince(began));
    Lab.expect("Rows", rows.get(), database.number("SELECT COUNT(*) FROM sums"));
    if (captured) {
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
