package io.afterword.webhook;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.spi.Tables;
import io.afterword.core.spi.shared.Destinations;
import io.afterword.core.spi.shared.StepChecks;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Stops a change before a call that it would regret. Outside an engine it has nothing to go by. */
final class StepGuard {
  private StepGuard() {}

  /** A step that was renamed would be called again, under another idempotency key. */
  static void checkNames(Change<Row> change, List<WebhookStep> steps) {
    if (change instanceof StepChecks engine) {
      for (String name : engine.storedSteps()) {
        if (steps.stream().noneMatch(step -> step.name().equals(name))) {
          throw EarlyOutcome.fail(
              "The change has run a step named %s, which the trigger no longer has, so this call might repeat it; restore that name and retry, or discard the change"
                  .formatted(name));
        }
      }
    }
  }

  /** Fails if the reply has a value that the write-back would refuse at the end. */
  static CompletableFuture<?> checkFit(WebhookStep step, TemplateValues values, ReplyValues reply) {
    Outcome outcome = step.outcome(values, reply);
    if (values.change() instanceof StepChecks engine
        && (outcome instanceof Outcome.Update || !step.assignments().isEmpty())) {
      return engine
          .read(
              connection -> {
                Destinations destinations = Tables.destinations(connection);
                if (outcome instanceof Outcome.Update update) {
                  engine
                      .misfit(update, destinations)
                      .ifPresent(
                          reason -> {
                            throw EarlyOutcome.fail(reason);
                          });
                }
                checkAssignments(destinations, step, reply);
                return "";
              })
          .toCompletableFuture();
    }
    return CompletableFuture.completedFuture(null);
  }

  private static void checkAssignments(
      Destinations destinations, WebhookStep step, ReplyValues reply) throws SQLException {
    SqlTarget.Lookup targets = new SqlTarget.Lookup(destinations);
    try {
      for (ReplyAssignment assignment : step.assignments()) {
        assignment.check(reply, targets);
      }
    } catch (SQLDataException misfit) {
      throw EarlyOutcome.fail(String.valueOf(misfit.getMessage()));
    }
  }
}
