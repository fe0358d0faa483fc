package io.afterword.server;

import io.afterword.messaging.Messaging;
import io.afterword.messaging.StreamStatus;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "streams",
    description = "Operate change streams. A task is also the trigger STREAM-task.",
    subcommands = {StreamCommands.Listing.class, StreamCommands.Drop.class},
    footer = "  afterword streams list")
@SuppressWarnings("NullAway.Init")
final class StreamCommands extends WithHelp {
  @Command(
      name = "list",
      description = "List the streams and their backlogs.",
      footer = "  afterword streams list")
  static final class Listing extends OperatingCommand.OnMessaging {
    @Override
    void run(Messaging messaging) {
      print(
          messaging.streams().list(),
          "No streams.",
          new TextTable<StreamStatus>()
              .column("stream", StreamStatus::name)
              .column("table", StreamStatus::table)
              .column("append-only", StreamStatus::appendOnly)
              .column("changes", StreamStatus::depth)
              .column("task", StreamStatus::task)
              .column("problem", StreamStatus::problem));
    }
  }

  @Command(
      name = "drop",
      description = "Remove a stream whose task no engine is running.",
      footer = "  afterword streams drop student_changes")
  static final class Drop extends OperatingCommand.OnMessaging {
    @Parameters(paramLabel = "STREAM", description = "The stream's name.")
    String stream;

    @Mixin Confirmation confirmation = new Confirmation();

    @Override
    void run(Messaging messaging) {
      long depth = messaging.streams().status(stream).depth();
      confirmation.ask(
          "This removes stream %s, with %s."
              .formatted(stream, TextTable.count(depth, "unconsumed change")));
      messaging.streams().drop(stream, depth > 0);
      printRemoved(stream);
    }
  }
}
