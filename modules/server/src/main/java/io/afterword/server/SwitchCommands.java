package io.afterword.server;

import io.afterword.core.AfterwordException;
import io.afterword.core.Operations;
import io.afterword.core.operations.Gap;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The commands that hold back a trigger's calls or its capture. */
final class SwitchCommands {
  private SwitchCommands() {}

  @Command(
      name = "pause",
      description = "Stop a trigger's calls. Capture goes on.",
      footer = "  afterword pause geocode")
  static final class Pause extends OperatingCommand.OnTrigger {
    @Override
    void run(Operations operations) {
      operations.triggers().pause(trigger);
      print(
          Map.of("paused", true), "Paused " + trigger + ". Its changes wait until it is resumed.");
    }
  }

  @Command(
      name = "resume",
      description = "Let a paused trigger make calls again.",
      footer = "  afterword resume geocode")
  static final class Resume extends OperatingCommand.OnTrigger {
    @Override
    void run(Operations operations) {
      operations.triggers().resume(trigger);
      print(Map.of("paused", false), "Resumed " + trigger + ".");
    }
  }

  @Command(
      name = "discard-pending",
      description = "Throw away pending changes, as after a mistaken bulk write.",
      footer =
          "  afterword discard-pending geocode --from 2025-03-01T14:00Z --to 2025-03-01T14:05Z")
  static final class DiscardPending extends OperatingCommand.OnTrigger {
    @Mixin TimeRange range = new TimeRange();
    @Mixin Confirmation confirmation = new Confirmation();

    @Override
    void run(Operations operations) {
      // What is captured while the question waits was not in the count, so it stays.
      Instant now = databaseTime();
      Instant to = range.to == null || range.to.isAfter(now) ? now : range.to;
      long pending = operations.triggers().countPending(trigger, range.from, to);
      long discarded = 0;
      if (pending > 0) {
        confirmation.ask(
            "This discards %s of %s. They will never be handled."
                .formatted(TextTable.count(pending, "pending change"), trigger));
        discarded = operations.triggers().discardPending(trigger, range.from, to);
      }
      print(
          Map.of("discarded", discarded),
          "Discarded " + TextTable.count(discarded, "change") + ".");
    }

    private Instant databaseTime() {
      try (Connection connection = pool.getConnection();
          Statement statement = connection.createStatement();
          ResultSet time = statement.executeQuery("SELECT UTC_TIMESTAMP(6)")) {
        time.next();
        return time.getObject(1, LocalDateTime.class).toInstant(ZoneOffset.UTC);
      } catch (SQLException e) {
        throw new AfterwordException("Cannot read the database's clock: " + e.getMessage(), e);
      }
    }
  }

  @Command(
      name = "capture",
      description = "Switch a trigger's capture off and on, as for a data load.",
      subcommands = {StopCapture.class, StartCapture.class, Gaps.class},
      footer = {"  afterword capture stop geocode", "  afterword capture start geocode"})
  static final class Capture extends WithHelp {}

  @Command(
      name = "stop",
      description = "Drop the database triggers until `capture start`.",
      footer = "  afterword capture stop geocode")
  static final class StopCapture extends OperatingCommand.OnTrigger {
    @Mixin Confirmation confirmation = new Confirmation();

    @Override
    void run(Operations operations) {
      confirmation.ask(
          "Until `afterword capture start`, no change of table %s reaches %s."
              .formatted(operations.triggers().status(trigger).table(), trigger));
      operations.triggers().stopCapture(trigger);
      print(Map.of("capturing", false), "Capture is off for " + trigger + ".");
    }
  }

  @Command(
      name = "start",
      description = "Put the database triggers back, and show the gap.",
      footer = "  afterword capture start geocode")
  static final class StartCapture extends OperatingCommand.OnTrigger {
    @Override
    void run(Operations operations) {
      Optional<Gap> gap = operations.triggers().startCapture(trigger);
      print(
          Map.of("capturing", true, "gap", gap),
          gap.map(
                  missed ->
                      "Capture is on. Changes from %s to %s were missed; `afterword backfill %s` covers their rows."
                          .formatted(
                              TextTable.cell(missed.from()), TextTable.cell(missed.to()), trigger))
              .orElse("Capture was on."));
    }
  }

  @Command(
      name = "gaps",
      description = "List the times in which changes were not captured.",
      footer = "  afterword capture gaps geocode")
  static final class Gaps extends OperatingCommand.OnTrigger {
    @Override
    void run(Operations operations) {
      print(
          operations.triggers().gaps(trigger),
          "No gaps.",
          new TextTable<Gap>()
              .column("from", Gap::from)
              .column("to", Gap::to)
              .column("reason", Gap::reason));
    }
  }
}
