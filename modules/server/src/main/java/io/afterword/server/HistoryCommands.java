package io.afterword.server;

import static java.util.stream.Collectors.joining;

import io.afterword.Row;
import io.afterword.core.AfterwordException;
import io.afterword.core.Operations;
import io.afterword.core.operations.Erasure;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Run;
import io.afterword.core.operations.Timeline;
import io.afterword.core.operations.TriggerStatus;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands about what happened to changes and rows. */
@SuppressWarnings("NullAway.Init")
final class HistoryCommands {
  private static final String KEY = "The row's key; join its parts with commas.";

  private HistoryCommands() {}

  @Command(
      name = "history",
      description = "List how changes ended, latest first.",
      footer = {
        "  afterword history geocode --status dead,superseded --from 2h",
        "  afterword history geocode 7"
      })
  static final class Runs extends OperatingCommand.OnTrigger {
    @Parameters(index = "1", arity = "0..1", paramLabel = "KEY", description = "The same as --key.")
    @Nullable String key;

    @Mixin FilterOptions.WithStatus choice = new FilterOptions.WithStatus();

    @Mixin Limit limit = new Limit();

    @Override
    void run(Operations operations) {
      Filter filter = key == null ? choice.filter() : choice.filter().key(key);
      List<Run> runs =
          limit.read(
              terminal(),
              (cursor, size) -> operations.history().runs(trigger, filter, cursor, size));
      print(
          runs,
          "No runs.",
          new TextTable<Run>()
              .column("id", Run::id)
              .column("key", Run::key)
              .column("operation", Run::operation)
              .column("origin", Run::origin)
              .column("status", Run::status)
              .column("attempts", Run::attempts)
              .column("captured", Run::capturedAt)
              .column("took", run -> Duration.between(run.capturedAt(), run.endedAt()))
              .column("summary", Run::summary));
    }
  }

  @Command(
      name = "timeline",
      description = "Show one row's changes, and what it is waiting for.",
      footer = "  afterword timeline geocode 7")
  static final class RowTimeline extends OperatingCommand.OnTrigger {
    @Parameters(index = "1", paramLabel = "KEY", description = KEY)
    String key;

    @Override
    void run(Operations operations) {
      Timeline timeline = operations.history().timeline(trigger, key);
      String erased =
          "a writer set the result in " + String.join(", ", timeline.erased()) + " back to NULL";
      String head =
          new TextTable<Timeline>()
              .column("row", found -> found.row() == null ? "does not exist" : found.row())
              .column("waiting for", Timeline::waitingFor)
              .column("erased", found -> found.erased().isEmpty() ? null : erased)
              .of(timeline);
      String entries =
          new TextTable<Timeline.Entry>()
              .column("id", Timeline.Entry::id)
              .column("captured", Timeline.Entry::capturedAt)
              .column("operation", Timeline.Entry::operation)
              .column("origin", Timeline.Entry::origin)
              .column("status", entry -> entry.run() == null ? "pending" : entry.run().status())
              .column("failures", entry -> entry.failedAttempts().size())
              .column(
                  "note", entry -> entry.run() == null ? entry.waitingFor() : entry.run().summary())
              .column("values", entry -> entry.after() == null ? entry.before() : entry.after())
              .column(
                  "wrote",
                  entry ->
                      entry.run() == null || entry.run().written().isEmpty()
                          ? null
                          : Row.of(entry.run().written()))
              .of(timeline.entries(), "No changes.");
      String more = timeline.truncated() ? "\nThere are more; see `afterword history`." : "";
      String steps =
          timeline.entries().stream()
              .map(entry -> StepTable.of("Steps of " + entry.id(), entry.steps()))
              .collect(joining());
      print(timeline, head + "\n\n" + entries + more + steps);
    }
  }

  @Command(
      name = "await",
      description = "Wait until a row's committed changes have ended.",
      footer = "  afterword await geocode 7 --timeout 10s")
  static final class Await extends OperatingCommand.OnTrigger {
    @Parameters(index = "1", paramLabel = "KEY", description = KEY)
    String key;

    @Option(names = "--timeout", paramLabel = "TIME", description = "Default: 30s.")
    Duration timeout = Duration.ofSeconds(30);

    @Override
    void run(Operations operations) {
      if (!operations.history().await(trigger, timeout, key)) {
        String cause = TextTable.cell(operations.history().timeline(trigger, key).waitingFor());
        throw new Failure("Still pending after %s: %s".formatted(Times.show(timeout), cause));
      }
      print(Map.of("settled", true), "Settled.");
    }
  }

  @Command(
      name = "redeliver",
      description = "Repeat a change's call with the same idempotency key, to test a service.",
      footer = "  afterword redeliver geocode CHANGE_ID")
  static final class Redeliver extends OperatingCommand.OnTrigger {
    @Parameters(index = "1", paramLabel = "ID", description = "The change, as history shows it.")
    String id;

    @Mixin Confirmation confirmation = new Confirmation();

    @Override
    void run(Operations operations) {
      confirmation.ask("This makes 1 real call, whose reply is not written back.");
      operations.history().redeliver(trigger, id);
      print(Map.of("redelivered", 1), "The change is delivered again.");
    }
  }

  @Command(
      name = "forget",
      description = "Erase a row's values from Afterword's tables, for an erasure request.",
      footer = "  afterword forget addresses 7")
  static final class Forget extends OperatingCommand {
    @Parameters(
        index = "0",
        paramLabel = "TABLE",
        description = "The row's table, which is not touched.")
    String table;

    @Parameters(index = "1", paramLabel = "KEY", description = KEY)
    String key;

    @Mixin Confirmation confirmation = new Confirmation();

    @Override
    void run(Operations operations) {
      List<Timeline> timelines =
          triggers(operations).stream()
              .filter(status -> status.table().equalsIgnoreCase(table))
              .map(status -> operations.history().timeline(status.name(), key))
              .toList();
      String inTriggers =
          "%s%s of the row, in %s, and "
              .formatted(
                  timelines.stream().anyMatch(Timeline::truncated) ? "more than " : "",
                  TextTable.count(
                      timelines.stream().mapToLong(found -> found.entries().size()).sum(),
                      "change"),
                  TextTable.cell(timelines.stream().map(Timeline::trigger).toList()));
      confirmation.ask(
          "This erases %swhat any stream holds of the row. Changes that are pending or dead letters are discarded."
              .formatted(timelines.isEmpty() ? "" : inTriggers));
      Erasure erasure = operations.history().forget(table, key);
      print(
          erasure,
          "Erased %s, of which %s were discarded."
              .formatted(TextTable.count(erasure.changes(), "change"), erasure.discarded()));
    }

    /**
     * A database with streams alone lacks the engine's tables. The erasure reports other faults.
     */
    private static List<TriggerStatus> triggers(Operations operations) {
      try {
        return operations.triggers().status();
      } catch (AfterwordException e) {
        return List.of();
      }
    }
  }
}
