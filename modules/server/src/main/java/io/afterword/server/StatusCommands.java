package io.afterword.server;

import static java.util.stream.Collectors.joining;

import io.afterword.core.Operations;
import io.afterword.core.RunStatus;
import io.afterword.core.operations.NodeStatus;
import io.afterword.core.operations.TriggerDefinition;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.core.operations.Triggers;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The commands that show what is installed and how it is doing. */
final class StatusCommands {
  private StatusCommands() {}

  @Command(
      name = "status",
      description = "Show each trigger's state and backlog.",
      footer = {
        "  afterword status --config shop.conf",
        "  afterword status geocode --url jdbc:mariadb://127.0.0.1/shop --user shop --json"
      })
  static final class Status extends OperatingCommand.OnTriggers {
    @Override
    void run(Operations operations) {
      Triggers triggers = operations.triggers();
      List<TriggerStatus> all =
          trigger == null ? triggers.status() : List.of(triggers.status(trigger));
      String table =
          new TextTable<TriggerStatus>()
              .column("trigger", TriggerStatus::name)
              .column("table", TriggerStatus::table)
              .column("state", TriggerStatus::state)
              .column("pending", status -> (status.estimated() ? "~" : "") + status.pending())
              .column("running", TriggerStatus::running)
              .column("retrying", TriggerStatus::retrying)
              .column("awaiting", TriggerStatus::awaiting)
              .column("dead", TriggerStatus::dead)
              .column("done", status -> status.counters().ended(RunStatus.DONE))
              .column("oldest pending", TriggerStatus::oldestPending)
              .of(all, "No trigger is installed.");
      print(
          all,
          Stream.concat(Stream.of(table), all.stream().flatMap(Status::warnings))
              .collect(joining("\n")));
    }

    private static Stream<String> warnings(TriggerStatus status) {
      List<String> warnings = new ArrayList<>();
      if (!status.capturing()) {
        warnings.add("capture is off; `afterword capture start` turns it on");
      } else if (!status.gaps().isEmpty()) {
        warnings.add("some changes may not have been captured; see `afterword capture gaps`");
      }
      Optional.ofNullable(status.drift()).ifPresent(warnings::add);
      status.holdups().forEach(holdup -> warnings.add(holdup.message()));
      return warnings.stream()
          .map(text -> "Warning: " + status.name() + ": " + TextTable.cell(text));
    }
  }

  @Command(
      name = "describe",
      description = "Show a trigger as it is installed.",
      footer = "  afterword describe geocode --sql")
  static final class Describe extends OperatingCommand.OnTrigger {
    @Option(names = "--sql", description = "Print its database triggers instead.")
    boolean sql;

    @Override
    void run(Operations operations) {
      TriggerDefinition definition = operations.triggers().definition(trigger);
      print(
          definition,
          sql
              ? definition.sql()
              : new TextTable<TriggerDefinition>()
                  .column("trigger", TriggerDefinition::name)
                  .column("table", TriggerDefinition::table)
                  .column("on", found -> new TreeSet<>(found.on()))
                  .column("key", TriggerDefinition::key)
                  .column("captures", TriggerDefinition::columns)
                  .column("watch", TriggerDefinition::watch)
                  .column("writes", TriggerDefinition::writes)
                  .column("when", TriggerDefinition::when)
                  .column("order-by", TriggerDefinition::orderBy)
                  .column("priority", TriggerDefinition::priority)
                  .column("mailboxes", TriggerDefinition::mailboxes)
                  .column("repeatable", TriggerDefinition::repeatable)
                  .column("strict", TriggerDefinition::strict)
                  .column("clear-on-change", TriggerDefinition::clearOnChange)
                  .of(definition));
    }
  }

  @Command(
      name = "nodes",
      description = "List the running engines and their mailboxes.",
      footer = "  afterword nodes --config shop.conf")
  static final class Nodes extends OperatingCommand {
    @Override
    void run(Operations operations) {
      print(
          operations.nodes(),
          "No engine is running.",
          new TextTable<NodeStatus>()
              .column("node", NodeStatus::id)
              .column("crew", NodeStatus::crew)
              .column("last seen", NodeStatus::lastSeen)
              .column(
                  "mailboxes",
                  node ->
                      node.mailboxes().entrySet().stream()
                          .map(owned -> owned.getKey() + "=" + owned.getValue().size())
                          .toList()));
    }
  }
}
