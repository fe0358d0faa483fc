package io.afterword.webhook;

import io.afterword.Change;
import io.afterword.Operation;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.SqlWork;
import java.sql.Connection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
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
      Map<String, @Nullable Object> values = new LinkedHashMap<>(update.values());
      values.putAll(onSuccess);
      return new Outcome.Update(values, outcome.summary());
    } else if (outcome instanceof Outcome.Transaction transaction) {
      return new Outcome.Transaction(new Both(transaction.work(), mark(change)), outcome.summary());
    }
    return outcome;
  }

  private SqlWork mark(Change<Row> change) {
    Map<String, @Nullable Object> parameters = new LinkedHashMap<>();
    String sql =
        "UPDATE %s SET %s WHERE %s"
            .formatted(
                quoted(change.table()),
                pairs(onSuccess, ", ", parameters),
                pairs(change.key().toMap(), " AND ", parameters));
    return SqlStatement.parse(0, sql)
        .bind(
            Change.builder(Operation.INSERT, Row.of(parameters)).build(),
            Json.MAPPER.missingNode());
  }

  private static String pairs(
      Map<String, @Nullable Object> values,
      String separator,
      Map<String, @Nullable Object> parameters) {
    StringJoiner pairs = new StringJoiner(separator);
    values.forEach(
        (column, value) -> {
          String name = "p" + parameters.size();
          parameters.put(name, value);
          pairs.add(quoted(column) + " = {{" + name + "}}");
        });
    return pairs.toString();
  }

  private static String quoted(String name) {
    return "`" + name.replace("`", "``").replace("{{", "{{{{") + "`";
  }

  private record Both(SqlWork work, SqlWork mark) implements SqlWork, AutoCloseable {
    @Override
    public void run(Connection connection) throws Exception {
      work.run(connection);
      mark.run(connection);
    }

    @Override
    public @Nullable String summary() {
      return work.summary();
    }

    @Override
    public void close() throws Exception {
      if (work instanceof AutoCloseable resource) {
        resource.close();
      }
    }
  }
}
