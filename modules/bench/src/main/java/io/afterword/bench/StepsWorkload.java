package io.afterword.bench;

import static java.lang.Double.NaN;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.afterword.AsyncHandler;
import io.afterword.Change;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.bench.AfterwordContender.Sum;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.operations.Callbacks;
import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;

final class StepsWorkload implements Workload {
  private static final String NONE = "Afterword, no step";
  private static final String THREE = "Afterword, three steps";
  private static final String BLOCKING_NONE = "Afterword, blocking, no step";
  private static final String BLOCKING_THREE = "Afterword, blocking, three steps";
  private static final String ENDED = "Afterword, none awaiting";
  private static final String AWAITING = "Afterword, callbacks awaited";
  private static final Duration PATIENCE = Duration.ofMinutes(15);

  @Override
  public String about() {
    return "What steps cost, and healthy rows beside changes that await callbacks";
  }

  @Override
  public void run(Rig rig) {
    int rows = rig.scaled(200_000);
    Results steps =
        rig.compare("%,d inserts, with instant steps", rows)
            .add(NONE, lab -> drain(lab, rows, false, 0))
            .add(THREE, lab -> drain(lab, rows, false, 3))
            .add(BLOCKING_NONE, lab -> drain(lab, rows, true, 0))
            .add(BLOCKING_THREE, lab -> drain(lab, rows, true, 3))
            .run();
    rig.atLeast("Three steps ÷ none", steps.ratio(THREE, NONE, Lab.RATE), 0.25, NaN);
    rig.atLeast(
        "The same, blocking", steps.ratio(BLOCKING_THREE, BLOCKING_NONE, Lab.RATE), 0.25, NaN);
    int answered = rig.scaled(20_000);
    rig.compare("%,d callbacks, delivered by four threads and written back", answered)
        .once()
        .add("Afterword, callbacks", lab -> callbacks(lab, answered))
        .run();
    int earlier = rig.scaled(1_000_000);
    Results waits =
        rig.compare(
                "%,d healthy rows in a 256 MB heap, after %,d that ended or await a callback",
                rows, earlier)
            .jvmOptions("-Xmx256m")
            .once()
            .add(ENDED, lab -> beside(lab, earlier, rows, false))
            .add(AWAITING, lab -> beside(lab, earlier, rows, true))
            .run();
    rig.atLeast(
        "Rate with callbacks awaited ÷ usual", waits.ratio(AWAITING, ENDED, Lab.RATE), 0.8, NaN);
  }

  private static void drain(Lab lab, int rows, boolean blocking, int steps) throws IOException {
    Sums sums = new Sums(lab.database()).create();
    new AfterwordContender().backlog(sums, rows);
    Stopwatch stopwatch = new Stopwatch(lab);
    Trigger<Sum> declared = AfterwordContender.declaration("sums");
    Trigger<Sum> trigger =
        blocking
            ? declared.handle(change -> blockingSteps(stopwatch, change, steps))
            : declared.handleAsync(change -> asynchronousSteps(stopwatch, change, steps));
    Afterword engine = Afterword.builder(lab.database().dataSource()).trigger(trigger).start();
    try (engine) {
      stopwatch.stop(sums.awaitTotals(1, rows), rows);
    }
    sums.verify(rows);
    Lab.expect(
        "Stored steps",
        (long) steps * rows,
        lab.database().number("SELECT COUNT(*) FROM afterword_step"));
  }

  private static Outcome blockingSteps(Stopwatch stopwatch, Change<Sum> change, int steps)
      throws Exception {
    stopwatch.start();
    long total = change.row().a() + change.row().b();
    for (int i = 0; i < steps; i++) {
      long before = total;
      total = change.step("step-" + i, Long.class, key -> before);
    }
    return Outcome.update("total", total);
  }

  private static CompletionStage<Outcome> asynchronousSteps(
      Stopwatch stopwatch, Change<Sum> change, int steps) {
    stopwatch.start();
    CompletionStage<Long> total = change.row().total(Adder.INSTANT);
    for (int i = 0; i < steps; i++) {
      String name = "step-" + i;
      total =
          total.thenCompose(
              before -> change.stepAsync(name, Long.class, key -> completedFuture(before)));
    }
    return total.thenApply(sum -> Outcome.update("total", sum));
  }

  private static void callbacks(Lab lab, int rows) throws IOException {
    Sums sums = new Sums(lab.database()).create();
    Queue<Map.Entry<String, String>> owed = new ConcurrentLinkedQueue<>();
    Handler<Sum> handler =
        change -> {
          if (change.callback().isPresent()) {
            return Outcome.update("total", change.callback().get());
          }
          owed.add(
              Map.entry(
                  change.callbackToken(), String.valueOf(change.row().a() + change.row().b())));
          return Outcome.awaitCallback(Duration.ofDays(1));
        };
    Trigger<Sum> trigger = AfterwordContender.declaration("sums").handle(handler);
    try (Afterword engine =
        Afterword.builder(lab.database().dataSource()).trigger(trigger).start()) {
      sums.fill(1, rows);
      engine.drain(PATIENCE);
      Callbacks callbacks = engine.operations().callbacks();
      Runnable send =
          () -> {
            for (var next = owed.poll(); next != null; next = owed.poll()) {
              callbacks.deliver(next.getKey(), next.getValue());
            }
          };
      Stopwatch stopwatch = new Stopwatch(lab);
      stopwatch.start();
      IntStream.range(0, 4).forEach(i -> new Thread(send).start());
      stopwatch.stop(sums.awaitTotals(1, rows), rows);
    }
    sums.verify(rows);
  }

  /** The earlier rows follow three times as many as are timed, which compile the write-back. */
  private static void beside(Lab lab, int earlier, int rows, boolean earlierOnesWait)
      throws IOException {
    TestDatabase database = lab.database();
    Sums sums = new Sums(database).create();
    Stopwatch stopwatch = new Stopwatch(lab);
    long warmUp = 3L * rows;
    long before = warmUp + earlier;
    AsyncHandler<Sum> handler =
        change -> {
          Sum row = change.row();
          if (row.id() > before) {
            stopwatch.start();
          } else if (earlierOnesWait && row.id() > warmUp) {
            return completedFuture(Outcome.awaitCallback(Duration.ofDays(1)));
          }
          return completedFuture(Outcome.update("total", row.a() + row.b()));
        };
    Trigger<Sum> trigger = AfterwordContender.declaration("sums").handleAsync(handler);
    try (Afterword engine = Afterword.builder(database.dataSource()).trigger(trigger).start()) {
      sums.fill(1, before);
      engine.drain(PATIENCE);
      sums.fill(before + 1, before + rows);
      stopwatch.stop(sums.awaitTotals(before + 1, before + rows), rows);
    }
    long waiting = earlierOnesWait ? earlier : 0;
    Lab.expect(
        "Waiting changes", waiting, database.number("SELECT COUNT(*) FROM afterword_waiting"));
    Lab.expect(
        "Rows with the right total",
        before + rows - waiting,
        database.number("SELECT COUNT(*) FROM sums WHERE total = a + b"));
  }
}
