package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.spi.shared.Inputs;
import io.afterword.core.spi.shared.Texts;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A query whose rows a webhook's templates use. It runs once for a change, and is then stored.
 *
 * @param storedAs differs for each query, so that an edited one does not get the old one's rows
 * @param columns those that templates read of its only row
 */
record Lookup(String name, SqlStatement query, String storedAs, List<String> columns) {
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
    String hash = UUID.nameUUIDFromBytes(sql.strip().getBytes(UTF_8)).toString().substring(0, 8);
    return new Lookup(name, query, "lookup:" + name + ":" + hash, List.of());
  }

  /** The same, refusing rows that these templates could not use. */
  Lookup usedBy(List<Template> templates) {
    return new Lookup(
        name,
        query,
        storedAs,
        Placeholder.among(templates.stream(), Placeholder.FromLookup.class)
            .filter(use -> use.lookup().equals(name))
            .flatMap(use -> Stream.ofNullable(use.column()))
            .distinct()
            .toList());
  }

  /** Has the database prepare the query, without running it. */
  void check(Connection connection, Consumer<String> problems) {
    try (PreparedStatement statement =
        connection.prepareStatement(query.template().join(i -> "?"))) {
      statement.getMetaData();
    } catch (SQLException e) {
      // Any other error may come from the values that are absent. A real one shows when it runs.
      if (String.valueOf(e.getSQLState()).matches("42(?!P18|P08|725)...")) {
        problems.accept(
            "lookup %s is not valid SQL (%s); correct it"
                .formatted(name, Texts.line(String.valueOf(e.getMessage()))));
      }
    }
  }

  CompletableFuture<LookupRows> rows(TemplateValues values, Inputs inputs) {
    SqlStatement.Bound bound = query.bind(values);
    return inputs
        .input(storedAs, connection -> usable(read(connection, bound)))
        .toCompletableFuture()
        .handle(
            (text, failure) -> {
              if (failure != null) {
                throw explained(failure);
              }
              return new LookupRows(name, Json.parseOrMissing(text));
            });
  }

  private String read(Connection connection, SqlStatement.Bound bound) throws SQLException {
    return bound.run(
        connection,
        (statement, destinations) -> {
          FloatColumns floats;
          try (ResultSet result = execute(statement)) {
            floats = FloatColumns.of(result.getMetaData());
            if (floats.positions().isEmpty() || !destinations.roundsFloats()) {
              return new LookupWriter(name, result, destinations, Set.of()).toJson();
            }
          }
          return new SqlStatement.Bound(floats.widened(query), bound.values())
              .run(
                  connection,
                  (exact, same) -> {
                    try (ResultSet result = execute(exact)) {
                      return new LookupWriter(name, result, same, floats.positions()).toJson();
                    }
                  });
        });
  }

  private static ResultSet execute(PreparedStatement statement) throws SQLException {
    statement.setQueryTimeout(TIMEOUT_SECONDS);
    statement.setMaxRows(LookupWriter.MAX_ROWS + 1);
    statement.setFetchSize(FETCH_ROWS);
    return statement.executeQuery();
  }

  /** Rows that were stored would fail every retry, even once the data is corrected. */
  private String usable(String rows) {
    if (!columns.isEmpty()) {
      columns.forEach(new LookupRows(name, Json.parseOrMissing(rows))::only);
    }
    return rows;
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
