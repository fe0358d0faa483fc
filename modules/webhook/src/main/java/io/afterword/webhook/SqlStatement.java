package io.afterword.webhook;

import static java.util.Objects.requireNonNullElse;

import io.afterword.Change;
import io.afterword.Row;
import io.afterword.SqlWork;
import io.afterword.core.spi.Tables;
import io.afterword.core.spi.shared.Destination;
import io.afterword.core.spi.shared.Destinations;
import io.afterword.webhook.SqlAssignments.Assignment;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.SQLWarning;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A statement whose placeholders are bound as parameters.
 *
 * @param number counts from 1
 * @param assignments what the statement stores each placeholder in, where it does
 */
record SqlStatement(int number, Template template, Map<Integer, Assignment> assignments) {
  static final String SETTING = "sql";

  static SqlStatement parse(int number, String sql) {
    if (sql.isBlank()) {
      throw new InvalidSettingException(SETTING, "statement " + number + " is empty");
    }
    Template template = Template.withReply(SETTING, sql.strip());
    List<SqlTerm> terms = SqlTerm.read(template);
    if (SqlTerm.flatten(terms).filter(SqlTerm.Gap.class::isInstance).count()
        != template.placeholders().size()) {
      throw new InvalidSettingException(
          SETTING,
          "statement %d has a placeholder inside quotes or a comment; write it bare, as in CONCAT('No. ', {{id}})"
              .formatted(number));
    } else if (SqlTerm.flatten(terms).anyMatch(term -> term.is("?"))) {
      throw new InvalidSettingException(
          SETTING, "statement " + number + " has a ?; name the value instead, as in {{id}}");
    }
    Map<Integer, Assignment> assignments = SqlAssignments.of(terms);
    for (int index : SqlAssignments.returnedBySubqueries(terms)) {
      if (template.placeholders().get(index) instanceof Placeholder.FromReply
          && !assignments.containsKey(index)) {
        throw new InvalidSettingException(
            SETTING,
            ("statement %d selects a reply's value in a subquery, where it cannot be converted for a column;"
                    + " put the placeholder where it is stored, as in INSERT INTO t (n) SELECT {{reply:/n}} FROM ...,"
                    + " or say how to read it, as in CAST({{reply:/n}} AS CHAR), ROUND or STR_TO_DATE")
                .formatted(number));
      }
    }
    return new SqlStatement(number, template, assignments);
  }

  /** Reads the values now, so that a missing one fails before any transaction starts. */
  SqlWork bind(Change<Row> change, JsonNode reply) {
    List<@Nullable Object> values = new ArrayList<>();
    template.placeholders().forEach(placeholder -> values.add(placeholder.value(change, reply)));
    return connection -> {
      Destinations destinations = Tables.destinations(connection);
      SqlTarget.Lookup lookup = new SqlTarget.Lookup(destinations);
      List<SqlArgument> arguments = new ArrayList<>();
      for (Object value : values) {
        arguments.add(argument(arguments.size(), value, lookup, destinations));
      }
      String sql = template.join(i -> arguments.get(i).sql());
      boolean fixedZone = arguments.stream().anyMatch(SqlArgument::needsFixedZone);
      try {
        run(connection, destinations, fixedZone ? destinations.inFixedZone(sql) : sql, arguments);
      } catch (SQLException e) {
        throw refusal(e, destinations, arguments).orElseGet(() -> withoutValues(e, destinations));
      }
    };
  }

  private SqlArgument argument(
      int index, @Nullable Object value, SqlTarget.Lookup lookup, Destinations destinations)
      throws SQLException {
    boolean fromReply = template.placeholders().get(index) instanceof Placeholder.FromReply;
    Assignment way = assignments.get(index);
    SqlArgument argument = SqlArgument.plain(value);
    boolean toTimestamp = false;
    if (way != null && value != null && (fromReply || value instanceof Instant)) {
      Destination destination = lookup.find(way.target()).orElse(null);
      if (destination != null && fromReply) {
        argument = SqlArgument.converted(number, value, way, destination);
      }
      toTimestamp = destination != null && destination.javaType() == Instant.class;
    }
    if (argument.value() instanceof Instant time) {
      Destinations.Bound bound = destinations.instant(time, toTimestamp);
      return new SqlArgument(bound.sql(), bound.value(), bound.needsFixedZone(), null);
    }
    return argument;
  }

  private static void run(
      Connection connection, Destinations destinations, String sql, List<SqlArgument> arguments)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < arguments.size(); i++) {
        statement.setObject(i + 1, arguments.get(i).value());
      }
      statement.execute();
      for (SQLWarning w = statement.getWarnings(); w != null; w = w.getNextWarning()) {
        if (destinations.misfit(w).isPresent() || refusal(w, destinations, arguments).isPresent()) {
          throw w;
        }
      }
    }
  }

  /** Why a value does not fit, if this error means that the statement chose it. */
  private static Optional<SQLException> refusal(
      SQLException e, Destinations destinations, List<SqlArgument> arguments) {
    return arguments.stream()
        .<SQLException>flatMap(argument -> Stream.ofNullable(argument.refusal()))
        .filter(refusal -> destinations.isTooManyRows(e))
        .findFirst();
  }

  /** Rewrites the errors that quote values. Others stay whole: the engine must know lock errors. */
  private SQLException withoutValues(SQLException e, Destinations destinations) {
    String state = requireNonNullElse(e.getSQLState(), "HY000");
    int code = e.getErrorCode();
    Optional<String> misfit = destinations.misfit(e);
    String subject = destinations.subject(e).map(name -> name + ", ").orElse("");
    UnaryOperator<String> message =
        problem -> "Statement %d: %s (%serror %d)".formatted(number, problem, subject, code);
    if (misfit.isPresent() || state.startsWith("22")) {
      return new SQLDataException(
          message.apply(misfit.orElse("a value does not fit")), state, code);
    } else if (state.startsWith("23")) {
      return new SQLIntegrityConstraintViolationException(
          message.apply("a key or constraint refuses a value"), state, code);
    } else if (destinations.isSyntaxError(e)) {
      return new SQLException("Statement " + number + " has a syntax error", state, code);
    }
    return e;
  }
}
