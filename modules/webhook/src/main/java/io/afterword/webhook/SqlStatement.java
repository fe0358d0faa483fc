package io.afterword.webhook;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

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
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A statement whose placeholders are bound as parameters.
 *
 * @param label what errors call it, such as "statement 2"
 * @param assignments what the statement stores each placeholder in, where it does
 * @param compared the other placeholders that it compares with something
 */
record SqlStatement(
    String label, Template template, Map<Integer, Assignment> assignments, Set<Integer> compared) {
  static final String SETTING = "sql";

  /** Runs a statement whose parameters are set. */
  interface Execution<T> {
    T run(PreparedStatement statement, Destinations destinations) throws SQLException;
  }

  /** A write-back statement, counted from 1. */
  static SqlStatement parse(int number, String sql) {
    return parse(SETTING, "statement " + number, sql);
  }

  static SqlStatement parse(String setting, String label, String sql) {
    if (sql.isBlank()) {
      throw new InvalidSettingException(setting, label + " is empty");
    }
    Template template = Template.withReply(setting, sql.strip());
    PlaceholderCheck.outsideAlert(setting, Stream.of(template));
    List<SqlTerm> terms = SqlTerm.read(template);
    if (SqlTerm.flatten(terms).filter(SqlTerm.Gap.class::isInstance).count()
        != template.placeholders().size()) {
      throw new InvalidSettingException(
          setting,
          "%s has a placeholder inside quotes or a comment; write it bare, as in CONCAT('No. ', {{id}})"
              .formatted(label));
    } else if (SqlTerm.flatten(terms).anyMatch(term -> term.is("?"))) {
      throw new InvalidSettingException(
          setting, label + " has a ?; name the value instead, as in {{id}}");
    }
    if (Placeholder.among(Stream.of(template), Placeholder.FromSecret.class)
        .findAny()
        .isPresent()) {
      throw new InvalidSettingException(
          setting, label + " names a secret, which only a request can hold");
    }
    Map<Integer, Assignment> assignments = SqlAssignments.of(terms);
    for (int index : SqlAssignments.returnedBySubqueries(terms)) {
      if (template.placeholders().get(index) instanceof Placeholder.FromReply
          && !assignments.containsKey(index)) {
        throw new InvalidSettingException(
            setting,
            ("%s selects a reply's value in a subquery, where it cannot be converted for a column;"
                    + " put the placeholder where it is stored, as in INSERT INTO t (n) SELECT {{reply:/n}} FROM ...,"
                    + " or say how to read it, as in CAST({{reply:/n}} AS CHAR), ROUND or STR_TO_DATE")
                .formatted(label));
      }
    }
    Set<Integer> compared =
        IntStream.range(0, template.placeholders().size())
            .filter(
                i -> !assignments.containsKey(i) && SqlTerm.isCompared(terms, new SqlTerm.Gap(i)))
            .boxed()
            .collect(toSet());
    return new SqlStatement(label, template, assignments, compared);
  }

  /** Reads the values now, so that a missing one fails before any transaction starts. */
  Bound bind(TemplateValues given) {
    List<@Nullable Object> values = new ArrayList<>();
    for (Placeholder placeholder : template.placeholders()) {
      Object value = placeholder.value(given);
      if (value instanceof Float single && compared.contains(values.size())) {
        // The database compares a FLOAT as the DOUBLE that it widens to, which for 0.1 is not 0.1.
        value = single.doubleValue();
      }
      values.add(value instanceof JsonNode container ? Json.value(container, label) : value);
    }
    return new Bound(this, values);
  }

  Stream<ReplyAssignment> replyAssignments() {
    return assignments.entrySet().stream()
        .flatMap(
            entry ->
                template.placeholders().get(entry.getKey()) instanceof Placeholder.FromReply source
                    ? Stream.of(new ReplyAssignment(title(), source, entry.getValue()))
                    : Stream.empty());
  }

  /** The statement with one value for each placeholder. */
  record Bound(SqlStatement statement, List<@Nullable Object> values) {
    <T> T run(Connection connection, Execution<T> execution) throws SQLException {
      return statement.run(connection, values, execution);
    }
  }

  private <T> T run(Connection connection, List<@Nullable Object> values, Execution<T> execution)
      throws SQLException {
    Destinations destinations = Tables.destinations(connection);
    SqlTarget.Lookup lookup = new SqlTarget.Lookup(destinations);
    List<SqlArgument> arguments = new ArrayList<>();
    for (Object value : values) {
      arguments.add(argument(arguments.size(), value, lookup, destinations));
    }
    String sql = template.join(i -> arguments.get(i).sql());
    boolean fixedZone = arguments.stream().anyMatch(SqlArgument::needsFixedZone);
    try (PreparedStatement statement =
        connection.prepareStatement(fixedZone ? destinations.inFixedZone(sql) : sql)) {
      for (int i = 0; i < arguments.size(); i++) {
        destinations.bind(
            statement,
            i + 1,
            arguments.get(i).value(),
            assignments.containsKey(i) || compared.contains(i));
      }
      T result = execution.run(statement, destinations);
      for (SQLWarning w = statement.getWarnings(); w != null; w = w.getNextWarning()) {
        if (destinations.misfit(w).isPresent() || refusal(w, destinations, arguments).isPresent()) {
          throw w;
        }
      }
      return result;
    } catch (SQLException e) {
      throw refusal(e, destinations, arguments).orElseGet(() -> withoutValues(e, destinations));
    }
  }

  private String title() {
    return Character.toUpperCase(label.charAt(0)) + label.substring(1);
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
        argument = SqlArgument.converted(title(), value, way, destination);
      }
      toTimestamp = destination != null && destination.javaType() == Instant.class;
    }
    if (argument.value() instanceof Instant time) {
      Destinations.Bound bound = destinations.instant(time, toTimestamp);
      return new SqlArgument(bound.sql(), bound.value(), bound.needsFixedZone(), null);
    }
    return argument;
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
        problem ->
            "%s: %s (%serror %s)".formatted(title(), problem, subject, code == 0 ? state : code);
    if (misfit.isPresent() || state.startsWith("22")) {
      return new SQLDataException(
          message.apply(misfit.orElse("a value does not fit")), state, code);
    } else if (state.startsWith("23")) {
      return new SQLIntegrityConstraintViolationException(
          message.apply("a key or constraint refuses a value"), state, code);
    } else if (destinations.isSyntaxError(e)) {
      return new SQLException(title() + " has a syntax error", state, code);
    }
    return e;
  }
}
