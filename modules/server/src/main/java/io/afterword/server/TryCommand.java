package io.afterword.server;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.spi.Tables;
import io.afterword.server.config.Deployment;
import io.afterword.server.config.TrialTarget;
import io.afterword.webhook.Trial;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "try",
    description = "Print the request that a row would make, with secrets masked. Writes nothing.",
    footer = {"  afterword try geocode 7", "  afterword try geocode 7 --call"})
@SuppressWarnings("NullAway.Init")
final class TryCommand extends SetupCommands.OnFile {
  @Parameters(
      index = "0",
      paramLabel = "TRIGGER",
      description = "A trigger with a webhook or steps.")
  String trigger;

  @Parameters(
      index = "1",
      paramLabel = "KEY",
      description = "The row's key; join its parts with commas.")
  String key;

  @Option(
      names = "--call",
      description = "Really send it, and show the reply and what would be written.")
  boolean call;

  @Override
  void run(Deployment deployment) {
    TrialTarget target = deployment.trialTarget(trigger);
    Trial trial =
        new Trial(
            target.handler(),
            target.database(),
            config.file(terminal()).substitutedValues(),
            out()::println);
    Change<Row> change =
        target
            .tables()
            .changeOf(target.trigger(), key)
            .orElseThrow(
                () ->
                    new Failure("Table " + target.trigger().table() + " has no row with that key"));
    Optional<Outcome> outcome =
        call ? Optional.of(trial.call(change, target.timeout())) : trial.show(change);
    outcome.ifPresent(
        ended ->
            report(
                trial,
                target,
                target
                    .trigger()
                    .outcomeMapping()
                    .map(marks -> marks.apply(change, ended))
                    .orElse(ended)));
  }

  private void report(Trial trial, TrialTarget target, Outcome outcome) {
    if (outcome instanceof Outcome.AwaitCallback await) {
      trial.print("Would wait up to " + await.timeout().toSeconds() + " s for a callback");
      return;
    }
    Optional<String> failure = failure(outcome).or(() -> misfit(target, outcome));
    trial.printWrites(outcome);
    trial.print(
        failure.orElse(
            "Would end as done" + (outcome.summary() == null ? "" : ": " + outcome.summary())));
    if (failure.isPresent()) {
      throw new Failure("The trial did not succeed; nothing was written");
    }
  }

  private static Optional<String> failure(Outcome outcome) {
    if (outcome instanceof Outcome.Fail) {
      return Optional.of("Would become a dead letter: " + outcome.summary());
    } else if (outcome instanceof Outcome.Retry) {
      return Optional.of("Would use an attempt: " + outcome.summary());
    }
    return outcome instanceof Outcome.Unavailable
        ? Optional.of("Would wait for the service: " + outcome.summary())
        : Optional.empty();
  }

  /** Why a value does not fit its column, where that is known without writing it. */
  private static Optional<String> misfit(TrialTarget target, Outcome outcome) {
    Map<String, @Nullable Object> values =
        outcome instanceof Outcome.Update update
            ? update.values()
            : outcome instanceof Outcome.Transaction work ? work.values() : Map.of();
    Tables.Table table = target.tables().named(target.trigger().table()).orElseThrow();
    try {
      values.forEach(
          (name, value) -> table.column(name).ifPresent(column -> column.checkFit(value)));
      return Optional.empty();
    } catch (IllegalArgumentException e) {
      return failure(Outcome.fail(String.valueOf(e.getMessage())));
    }
  }
}
