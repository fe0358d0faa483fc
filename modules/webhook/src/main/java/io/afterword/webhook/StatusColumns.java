package io.afterword.webhook;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Shows on the row itself how its latest change ended. Give the trigger {@link #marked} as its
 * {@code mapOutcome}, {@link #failed} as its {@code onDeadLetter}, and {@link #writes} among its
 * writes. Immutable.
 */
public final class StatusColumns {
  private final Map<String, @Nullable Object> onSuccess;
  private final Map<String, UnaryOperator<String>> onFailure;

  private StatusColumns(
      Map<String, @Nullable Object> onSuccess, Map<String, UnaryOperator<String>> onFailure) {
    this.onSuccess = onSuccess;
    this.onFailure = onFailure;
  }

  public static StatusColumns none() {
    return new StatusColumns(Map.of(), Map.of());
  }

  /** A column that holds one of two words. */
  public StatusColumns status(String column, String done, String failed) {
    return with(column, done, error -> failed);
  }

  /**
   * A column that holds the start of the error.
   *
   * @param length the most characters that the column takes
   * @param cleared its value after a success
   */
  public StatusColumns error(String column, int length, @Nullable String cleared) {
    return with(
        column,
        cleared,
        error -> {
          int characters = Math.min(length, error.codePointCount(0, error.length()));
          return error.substring(0, error.offsetByCodePoints(0, characters));
        });
  }

  public Set<String> writes() {
    return Collections.unmodifiableSet(onSuccess.keySet());
  }

  /** The update that marks a dead letter's row. */
  public Outcome.Update failed(String error) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    onFailure.forEach((column, value) -> values.put(column, value.apply(error)));
    return new Outcome.Update(values, null);
  }

  private StatusColumns with(String column, @Nullable String done, UnaryOperator<String> failed) {
    StatusColumns more =
        new StatusColumns(new LinkedHashMap<>(onSuccess), new LinkedHashMap<>(onFailure));
    more.onSuccess.put(column, done);
    more.onFailure.put(column, failed);
    return more;
  }

  /** The same outcome, which also marks the row, in the same commit, if it is a success. */
  public Outcome marked(Change<Row> change, Outcome outcome) {
    if (change.operation() == Operation.DELETE || onSuccess.isEmpty()) {
      return outcome;
    } else if (outcome instanceof Outcome.Done) {
      return new Outcome.Update(onSuccess, outcome.summary());
    } else if (outcome instanceof Outcome.Update update) {
      return new Outcome.Update(withMarks(update.values()), outcome.summary());
    } else if (outcome instanceof Outcome.Transaction transaction) {
      return new Outcome.Transaction(
          transaction.work(), withMarks(transaction.values()), outcome.summary());
    }
    return outcome;
  }

  private Map<String, @Nullable Object> withMarks(Map<String, @Nullable Object> given) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>(given);
    values.putAll(onSuccess);
    return values;
  }
}
