package io.afterword.core.spi.shared;

import io.afterword.Outcome;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;

/** What a handler can ask the engine's changes before it takes a step. Nothing is stored. */
public interface StepChecks {
  /** The names of the steps that are stored with the change. */
  List<String> storedSteps();

  /** Why the write-back would refuse these values, where that is known without writing them. */
  Optional<String> misfit(Outcome.Update update, Destinations destinations) throws SQLException;

  /** Runs a query as {@link Inputs#input} does, but each time. */
  CompletionStage<String> read(Inputs.Query query);
}
