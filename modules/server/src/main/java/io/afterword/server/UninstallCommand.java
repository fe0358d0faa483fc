package io.afterword.server;

import io.afterword.core.Installation;
import io.afterword.core.Operations;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.core.spi.Tables;
import io.afterword.messaging.Messaging;
import io.afterword.messaging.StreamStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "uninstall",
    description =
        "Remove one trigger with its history, or all of Afterword. Stop the engine first.",
    footer = {
      "  afterword uninstall geocode --config shop.conf",
      "  afterword uninstall --all --url jdbc:mariadb://127.0.0.1/shop --user shop"
    })
final class UninstallCommand extends OperatingCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "TRIGGER",
      description = "Default: everything, if the file declares all that is installed.")
  @Nullable String trigger;

  @Option(names = "--all", description = "Remove everything, whoever installed it.")
  boolean all;

  @Mixin Confirmation confirmation = new Confirmation();

  @Override
  void run(Operations operations) {
    if (trigger != null && all) {
      throw Failure.badInput("Expected a trigger or --all, found both");
    }
    try (Messaging messaging = Messaging.in(pool)) {
      if (trigger == null) {
        removeAll(operations, messaging);
      } else {
        removeOne(operations.triggers().status(trigger));
      }
    }
  }

  private void removeOne(TriggerStatus status) {
    if (!status.name().equalsIgnoreCase(trigger)) {
      throw Failure.badInput(
          "Trigger %s was renamed to %s, which has its work and history; give that name to remove it"
              .formatted(trigger, status.name()));
    } else if (isFollower(status)) {
      throw new Failure(
          status.name()
              + " belongs to a queue or stream; use `afterword queues unsubscribe` or `afterword streams drop`");
    }
    confirmation.ask("This removes " + describe(status) + ".");
    Installation.in(pool).uninstall(status.name(), status.pending() + status.dead() > 0);
    printRemoved(status.name());
  }

  private void removeAll(Operations operations, Messaging messaging) {
    // A half-finished removal has left some tables, and can be repeated.
    boolean installed = new Tables(pool).named("afterword_migration").isPresent();
    List<TriggerStatus> triggers = installed ? operations.triggers().status() : List.of();
    List<StreamStatus> streams = messaging.streams().list();
    List<String> names = new ArrayList<>();
    triggers.stream()
        .filter(status -> !isFollower(status))
        .forEach(status -> names.add(status.name()));
    messaging.queues().list().forEach(queue -> names.add("queue " + queue.name()));
    streams.forEach(stream -> names.add("stream " + stream.name()));
    requireOwnership(names);
    if (installed && !operations.nodes().isEmpty()) {
      throw new Failure(
          "An engine is running, and would install its triggers again; stop it first");
    }

    StringJoiner loss =
        new StringJoiner("\n  ", "This removes Afterword's tables with all history", "").add("");
    triggers.forEach(status -> loss.add(describe(status)));
    streams.forEach(
        stream ->
            loss.add(
                "stream " + stream.name() + ", with " + TextTable.count(stream.depth(), "change")));
    confirmation.ask(loss.toString());
    boolean toldOfWork =
        triggers.stream().anyMatch(status -> status.pending() + status.dead() > 0)
            || streams.stream().anyMatch(stream -> stream.depth() > 0);
    messaging.uninstall(toldOfWork);
    Installation.in(pool).uninstallAll(toldOfWork);
    print(Map.of("removed", names), "Removed Afterword from the database.");
  }

  /** Another application may have its own triggers in this database. */
  private void requireOwnership(List<String> installed) {
    if (all) {
      return;
    }
    Set<String> declared =
        database.url == null ? config.file(terminal()).declaredNames() : Set.of();
    List<String> others = installed.stream().filter(name -> !declared.contains(name)).toList();
    if (!others.isEmpty()) {
      throw Failure.badInput(
          "Installed, but not declared here: "
              + String.join(", ", others)
              + ". Name one trigger, or add --all to remove everything");
    }
  }

  private static boolean isFollower(TriggerStatus status) {
    return status.table().startsWith("afterword_");
  }

  private static String describe(TriggerStatus status) {
    return "trigger %s and its history, with %s and %s"
        .formatted(
            status.name(),
            TextTable.count(status.pending(), "pending change"),
            TextTable.count(status.dead(), "dead letter"));
  }
}
