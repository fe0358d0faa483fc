package io.afterword.bench;

import java.util.List;
import java.util.concurrent.CompletableFuture;

final class SlowServiceWorkload implements Workload {
  private static final double MEAN_SECONDS = 0.99 * 0.2 + 0.01 * 2;
  private static final String STEADY = "steady rows/s";

  @Override
  public String about() {
    return "Call an HTTP service that takes 200 ms, or 2 s for 1% of rows, and write each answer back";
  }

  @Override
  public void run(Rig rig) {
    try (SumService service = new SumService(Adder.INSTANT, id -> id % 100 == 50 ? 2_000 : 200)) {
      headline(rig, service.port());
      limited(rig, service.port());
    }
  }

  private static void headline(Rig rig, int port) {
    int rows = rig.scaled(120_000);
    int inFlight = 4_000;
    Comparison comparison =
        rig.compare("Slow service, %,d rows, up to %,d in flight", rows, inFlight);
    for (Contender contender :
        List.of(
            new AfterwordContender(),
            new DbSchedulerContender(),
            new JobRunrContender(),
            new DebeziumContender())) {
      comparison.add(
          contender.name(),
          lab ->
              Drain.measure(lab, contender, rows, SumService.warmClient(port, inFlight), inFlight));
    }
    Results results = comparison.binaryLog().run();
    rig.chart().add(results, Lab.RATE);
    rig.atLeast(
        "Afterword ÷ the better of db-scheduler and JobRunr",
        Math.min(
            Drain.lead(results, DbSchedulerContender.NAME),
            Drain.lead(results, JobRunrContender.NAME)),
        2.5,
        4);
    rig.atLeast("Afterword ÷ Debezium", Drain.lead(results, DebeziumContender.NAME), 1, 1.2);
  }

  private static void limited(Rig rig, int port) {
    int rows = rig.scaled(20_000);
    int inFlight = 500;
    Comparison comparison = rig.compare("Slow service, %,d rows, %,d in flight", rows, inFlight);
    for (Contender contender : List.of(new AfterwordContender(), new DbSchedulerContender())) {
      comparison.add(
          contender.name(),
          lab -> steadily(lab, contender, rows, SumService.warmClient(port, inFlight), inFlight));
    }
    Results results = comparison.run();
    rig.print(
        "The steady rate counts the totals committed between 30% and 90% of the calls, and so"
            + " leaves out the wait for the last slow answers.");
    rig.atLeast(
        "500 in flight: steady rate ÷ (concurrency ÷ mean latency)",
        results.median(AfterwordContender.NAME, STEADY) / (inFlight / MEAN_SECONDS),
        0.9,
        0.97);
  }

  private static void steadily(Lab lab, Contender contender, int rows, Adder service, int inFlight)
      throws Exception {
    CallCount calls = new CallCount();
    CompletableFuture<Double> steady =
        CompletableFuture.supplyAsync(
            () -> {
              calls.await(rows * 3L / 10 + 1);
              long began = System.nanoTime();
              long before = lab.database().number("SELECT COUNT(total) FROM sums");
              calls.await(rows * 9L / 10);
              double seconds = Lab.secondsSince(began);
              return (lab.database().number("SELECT COUNT(total) FROM sums") - before) / seconds;
            });
    Drain.measure(lab, contender, rows, calls.of(service), inFlight);
    lab.report(STEADY, steady.join());
  }
}
