package io.afterword.bench;

import static java.util.stream.Collectors.joining;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Operations;
import io.afterword.core.Trigger;
import io.afterword.core.operations.JobRequest;
import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.Ports;
import io.afterword.messaging.ChangeStream;
import io.afterword.messaging.MessageQueue;
import io.afterword.messaging.Messaging;
import io.afterword.messaging.Subscriber;
import io.afterword.server.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.Stream;

final class CliWorkload implements Workload {
  private static final String SMALL = "Afterword, small history";
  private static final String LARGE = "Afterword, large history";

  private static final List<String> BESIDE_AN_ENGINE =
      List.of(
          "status",
          "describe sums",
          "nodes",
          "history sums",
          "history sums --status superseded",
          "timeline sums 7",
          "await sums 7",
          "redeliver sums DONE_ID --yes",
          "replay sums --key 8 --yes",
          "backfill sums --where id=9 --yes",
          "jobs list",
          "jobs show JOB_ID",
          "jobs wait JOB_ID",
          "dead-letters list sums",
          "dead-letters errors sums",
          "dead-letters show sums DEAD_ID",
          "dead-letters discard sums --key 1 --yes",
          "dead-letters retry sums --yes",
          "pause sums",
          "resume sums",
          "discard-pending sums --yes",
          "capture stop sums --yes",
          "capture start sums",
          "capture gaps sums",
          "forget sums 10 --yes",
          "queues list",
          "queues send items hello",
          "queues stop items",
          "queues start items",
          "streams list");
  private static final List<String> WITH_NO_ENGINE =
      List.of(
          "jobs cancel JOB_ID",
          "queues unsubscribe items all --yes",
          "queues drop items --yes",
          "streams drop changed --yes",
          "check",
          "plan",
          "install",
          "uninstall sums --yes");
  private static final String INIT = "init sums";

  @Override
  public String about() {
    return "Commands of the CLI, each in a new JVM with a 64 MB heap, as history grows tenfold";
  }

  @Override
  public void run(Rig rig) {
    int rows = rig.scaled(20_000) + 10;
    Results results =
        rig.compare(
                "Seconds a command, with about %,d and %,d runs, 1%% of them dead", rows, 10 * rows)
            .once()
            .add(SMALL, lab -> measure(lab, rows))
            .add(LARGE, lab -> measure(lab, 10 * rows))
            .run();
    double growth =
        Stream.of(BESIDE_AN_ENGINE, WITH_NO_ENGINE, List.of(INIT))
            .flatMap(List::stream)
            .mapToDouble(command -> results.ratio(LARGE, SMALL, command))
            .max()
            .orElseThrow();
    rig.atMost("The most that a command's time grows", growth, 11, Double.NaN);
  }

  private static void measure(Lab lab, int rows) throws IOException {
    Sums sums = new Sums(lab.database()).create();
    String file = ServerFile.write(lab.database(), Ports.free());
    Trigger<AfterwordContender.Sum> trigger =
        AfterwordContender.declaration("sums")
            .repeatable(true)
            .handle(
                change ->
                    change.row().id() % 100 == 1
                        ? Outcome.fail("Refused")
                        : Outcome.update("total", change.row().total(Adder.INSTANT).join()));
    try (Afterword engine =
        Afterword.builder(lab.database().dataSource()).trigger(trigger).start()) {
      sums.fill(1, rows);
      Lab.expect("Ended changes", rows, awaitRuns(lab, engine));
      createQueueAndStream(lab);
      for (String command : BESIDE_AN_ENGINE) {
        lab.report(command, seconds(withIds(command, engine.operations()), file));
      }
    }
    Operations operations = Operations.connect(lab.database().dataSource());
    operations.jobs().start(JobRequest.backfill("sums"));
    for (String command : WITH_NO_ENGINE) {
      lab.report(command, seconds(withIds(command, operations), file));
    }
    Files.delete(Path.of(file));
    lab.report(INIT, seconds(INIT + " --url " + lab.database().url(), file));
    Lab.expect(
        "Rows that are right or were refused",
        rows,
        lab.database().number("SELECT COUNT(*) FROM sums WHERE total = a + b OR id % 100 = 1"));
  }

  private static void createQueueAndStream(Lab lab) {
    try (Messaging messaging = Messaging.in(lab.database().dataSource())) {
      messaging
          .queues()
          .create(
              MessageQueue.named("items")
                  .subscriber(Subscriber.named("all", change -> Outcome.done())));
      messaging.streams().create(ChangeStream.named("changed", "sums"));
    }
  }

  private static long awaitRuns(Lab lab, Afterword engine) {
    engine.drain(Duration.ofMinutes(5));
    return lab.database().runs();
  }

  private static String withIds(String command, Operations operations) {
    LongFunction<String> changeOf =
        row -> operations.history().timeline("sums", row).entries().get(0).id();
    return Stream.of(command.split(" "))
        .map(
            word ->
                switch (word) {
                  case "DONE_ID" -> changeOf.apply(7);
                  case "DEAD_ID" -> changeOf.apply(1);
                  case "JOB_ID" -> String.valueOf(operations.jobs().list().get(0).id());
                  default -> word;
                })
        .collect(joining(" "));
  }

  /** Runs a command to its end, and fails unless it succeeds. */
  static double seconds(String command, String file) {
    String[] arguments =
        Stream.concat(Stream.of(command.split(" ")), Stream.of("--config", file))
            .toArray(String[]::new);
    long began = System.nanoTime();
    try (JavaProcess cli = JavaProcess.start(List.of("-Xmx64m"), Cli.class, arguments)) {
      if (cli.awaitExit() != 0) {
        throw new IllegalStateException("afterword " + command + " failed: " + cli.output());
      }
      return Lab.secondsSince(began);
    }
  }
}
