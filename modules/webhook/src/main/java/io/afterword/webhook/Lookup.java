package io.afterword.webhook;

import io.afterword.core.spi.shared.Destinations;
import io.afterword.core.spi.shared.Inputs;
import io.afterword.core.spi.shared.Texts;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** A query whose rows a webhook's templates use. It runs once for a change, and is then stored. */
record Lookup(String name, SqlStatement query) {
  private static final int TIMEOUT_SECONDS = 10;

  /** Rows are fetched a few at a time, so that a large result is refused before it is in memory. */
  private static final int FETCH_ROWS = 16;

  static Lookup parse(String name, String sql) {
    String setting = "lookups." + name;
    SqlStatement query =
        SqlStatement.parse(
            setting, "lookup " + Names.checked(setting, name), sql.strip().replaceFirst(";$", ""));
    List<SqlTerm> terms = SqlTerm.flatten(SqlTerm.read(query.template())).toList();
    if (terms.isEmpty()
        || !terms.get(0).is("SELECT", "WITH")
        || terms.stream().anyMatch(term -> term.is(";", "INTO", "UPDATE"))) {
      throw new InvalidSettingException(setting, "expected one SELECT that only reads");
    } else if (!query.template().readsChangeAlone()) {
      throw new InvalidSettingException(
          setting, "a lookup's placeholders can name only the row and the change");
    }
    return new Lookup(name, query);
  }

  CompletableFuture<LookupRows> rows(TemplateValues values, Inputs inputs) {
    SqlStatement.Bound bound = query.bind(values);
    return inputs
        .input("lookup:" + name, connection -> bound.run(connection, this::read))
        .toCompletableFuture()
        .handle(
            (text, failure) -> {
              if (failure != null) {
                throw explained(failure);
              }
              return new LookupRows(name, Json.parseOrMissing(text));
            });
  }

  private String read(PreparedStatement statement, Destinations destinations) throws SQLException {
    statement.setQueryTimeout(TIMEOUT_SECONDS);
    statement.setMaxRows(LookupWriter.MAX_ROWS + 1);
    statement.setFetchSize(FETCH_ROWS);
    try (ResultSet result = statement.executeQuery()) {
      return new LookupWriter(name, result, destinations).toJson();
    }
  }

  /** A result that is too large, or values that do not fit the query, will be so next time too. */
  private static RuntimeException explained(Throwable failure) {
    for (Throwable cause : Texts.causes(failure)) {
      if (cause instanceof SQLDataException || cause instanceof LookupWriter.Unusable) {
        return EarlyOutcome.fail(String.valueOf(cause.getMessage()));
      }
    }
    return failure instanceof CompletionException wrapped
        ? wrapped
        : new CompletionException(failure);
  }
}
