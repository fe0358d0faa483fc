package io.afterword.server;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.afterword.core.Operations;
import io.afterword.core.operations.DeadLetter;
import io.afterword.core.operations.DeadLetters;
import io.afterword.core.operations.FailedAttempt;
import io.afterword.core.operations.Filter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "dead-letters",
    description = "Inspect, retry or discard changes that failed for good.",
    subcommands = {
      DeadLetterCommands.Listing.class,
      DeadLetterCommands.Errors.class,
      DeadLetterCommands.Show.class,
      DeadLetterCommands.Retry.class,
      DeadLetterCommands.Discard.class
    },
    footer = {
      "  afterword dead-letters list geocode",
      "  afterword dead-letters retry geocode --error 'HTTP 500'"
    })
@SuppressWarnings("NullAway.Init")
final class DeadLetterCommands extends WithHelp {
  private static TextTable<DeadLetter> summary() {
    return new TextTable<DeadLetter>()
        .column("id", DeadLetter::id)
        .column("key", DeadLetter::key)
        .column("operation", DeadLetter::operation)
        .column("failed", DeadLetter::failedAt)
        .column("attempts", DeadLetter::attempts)
        .column("error", DeadLetter::error);
  }

  private static Failure missing(String trigger, String id) {
    return new Failure(
        "Trigger %s has no dead letter %s; see `afterword dead-letters list %s`"
            .formatted(trigger, id, trigger));
  }

  @Command(
      name = "list",
      description = "List dead letters, latest first.",
      footer = "  afterword dead-letters list geocode --from 1d")
  static final class Listing extends OperatingCommand.OnTrigger {
    @Mixin FilterOptions choice = new FilterOptions();
    @Mixin Limit limit = new Limit();

    @Override
    void run(Operations operations) {
      Limit.Pages<DeadLetter> pages =
          (cursor, size) -> operations.deadLetters().list(trigger, choice.filter(), cursor, size);
      print(limit.read(terminal(), pages), "No dead letters.", summary());
    }
  }

  @Command(
      name = "errors",
      description = "Count dead letters by their last error.",
      footer = "  afterword dead-letters errors geocode")
  static final class Errors extends OperatingCommand.OnTrigger {
    @Mixin Limit limit = new Limit();

    @Override
    void run(Operations operations) {
      print(
          operations.deadLetters().byError(trigger, limit.items),
          "No dead letters.",
          new TextTable<DeadLetters.ErrorGroup>()
              .column("count", DeadLetters.ErrorGroup::count)
              .column("first", DeadLetters.ErrorGroup::first)
              .column("last", DeadLetters.ErrorGroup::last)
              .column("error", DeadLetters.ErrorGroup::error));
    }
  }

  @Command(
      name = "show",
      description = "Show a dead letter with its row and attempts.",
      footer = "  afterword dead-letters show geocode CHANGE_ID")
  static final class Show extends OperatingCommand.OnTrigger {
    @Parameters(index = "1", paramLabel = "ID", description = "The change, as list shows it.")
    String id;

    @Override
    void run(Operations operations) {
      DeadLetter letter =
          operations.deadLetters().find(trigger, id).orElseThrow(() -> missing(trigger, id));
      String head =
          summary()
              .column("origin", DeadLetter::origin)
              .column("captured", DeadLetter::capturedAt)
              .column("before", DeadLetter::before)
              .column("row", DeadLetter::row)
              .column("kept result", DeadLetter::hasResult)
              .of(letter);
      String attempts =
          new TextTable<FailedAttempt>()
              .column("attempt", FailedAttempt::number)
              .column("failed", FailedAttempt::failedAt)
              .column("error", FailedAttempt::error)
              .of(letter.failedAttempts(), "");
      String trace =
          requireNonNullElse(letter.stackTrace(), "")
              .lines()
              .map(line -> (line.startsWith("\t") ? "    " : "") + TextTable.cell(line.strip()))
              .collect(joining("\n"));
      String steps = StepTable.of("A retry resumes after", letter.steps());
      print(letter, (head + steps + "\n\n" + attempts + "\n\n" + trace).strip());
    }
  }

  /** Counts the chosen dead letters, asks, and acts. */
  abstract static class Bulk extends OperatingCommand.OnTrigger {
    @Parameters(
        index = "1..*",
        paramLabel = "ID",
        description = "The same as --id. Default: all that match.")
    List<String> ids = new ArrayList<>();

    @Mixin FilterOptions choice = new FilterOptions();
    @Mixin Confirmation confirmation = new Confirmation();

    void act(DeadLetters letters, String question, String done, ToLongFunction<Filter> action) {
      choice.ids.addAll(ids);
      Filter filter = choice.filter();
      for (String id : choice.ids) {
        if (letters.find(trigger, id).isEmpty()) {
          throw missing(trigger, id);
        }
      }
      long count = letters.count(trigger, filter);
      long chosen = count;
      if (count > 0) {
        confirmation.ask(
            question.formatted(TextTable.count(count, "dead letter") + " of " + trigger));
        count = action.applyAsLong(filter);
      }
      report(done, count, chosen - count);
    }

    void report(String done, long count, long left) {
      print(
          Map.of(done.toLowerCase(Locale.ROOT), count),
          done + " " + TextTable.count(count, "dead letter") + ".");
    }
  }

  @Command(
      name = "retry",
      description = "Make dead letters pending again, with the same idempotency keys.",
      footer = {
        "  afterword dead-letters retry geocode CHANGE_ID",
        "  afterword dead-letters retry geocode --error 'HTTP 500' --yes"
      })
  static final class Retry extends Bulk {
    @Option(
        names = "--call-again",
        description = "Call the service even for those that kept their result.")
    boolean callAgain;

    @Option(
        names = "--late",
        description =
            "Also run effects, such as SQL, that later changes of their rows have passed.")
    boolean late;

    @Override
    void run(Operations operations) {
      if (late && callAgain) {
        throw Failure.badInput(
            "Give --late or --call-again; a letter that needs --late has kept no result");
      }
      DeadLetters letters = operations.deadLetters();
      act(
          letters,
          "This retries %s, with a real call for each"
              + (callAgain ? "." : " that has not kept its result.")
              + (late ? "" : " It keeps those whose effect would run out of order."),
          "Retried",
          filter ->
              late
                  ? letters.retryLate(trigger, filter)
                  : callAgain
                      ? letters.retryWithCall(trigger, filter)
                      : letters.retry(trigger, filter));
    }

    @Override
    void report(String done, long count, long left) {
      if (late || left <= 0) {
        super.report(done, count, left);
      } else {
        print(
            Map.of("retried", count, "kept", left),
            "Retried %s. Kept %s, whose effect would run after later changes of its row; add --late to run it."
                .formatted(TextTable.count(count, "dead letter"), left));
      }
    }
  }

  @Command(
      name = "discard",
      description = "Throw dead letters away.",
      footer = "  afterword dead-letters discard geocode --key 7")
  static final class Discard extends Bulk {
    @Override
    void run(Operations operations) {
      DeadLetters letters = operations.deadLetters();
      act(
          letters,
          "This discards %s. They cannot be retried afterwards.",
          "Discarded",
          filter -> letters.discard(trigger, filter));
    }
  }
}
