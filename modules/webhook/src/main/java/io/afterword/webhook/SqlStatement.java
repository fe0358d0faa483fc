package io.afterword.webhook;

import static java.util.Objects.requireNonNullElse;

import io.afterword.Change;
import io.afterword.Row;
import io.afterword.SqlWork;
import io.afterword.core.spi.Destinations;
import io.afterword.core.spi.shared.Destination;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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

  private static final int SYNTAX_ERROR = 1064;

  /** "The subquery returns more than one row", on MariaDB and on H2. */
  private static final Set<Integer> TOO_MANY_ROWS = Set.of(1242, 90053);

  /** Where MariaDB's messages name their subject, after any value that they quote. */
  private static final Pattern SUBJECT =
      Pattern.compile("(?s)^.*((?:[Cc]olumn|for key|CONSTRAINT) (?:[`'][\\w$ -]+[`']\\.?)++)");

  /** What MariaDB says, as an error or as a mere warning, of a value that it cannot store. */
  private static final Map<Integer, String> MISFITS =
      Map.of(
          1048, "a value is NULL",
          1264, "a value is out of range",
          1265, "a value would be cut short or rounded",
          1292, "a value has the wrong form",
          1366, "a value has the wrong form",
          1406, "a value is too long");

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
      Destinations destinations = new Destinations(connection);
      SqlTarget.Lookup lookup = new SqlTarget.Lookup(destinations);
      List<SqlArgument> arguments = new ArrayList<>();
      for (Object value : values) {
        arguments.add(argument(arguments.size(), value, lookup, destinations.bindsInstants()));
      }
      String sql = template.join(i -> arguments.get(i).sql());
      boolean fixedZone = arguments.stream().anyMatch(SqlArgument::needsFixedZone);
      try {
        run(connection, fixedZone ? destinations.inFixedZone(sql) : sql, arguments);
      } catch (SQLException e) {
        throw refusal(e, arguments).orElseGet(() -> withoutValues(e));
      }
    };
  }

  private SqlArgument argument(
      int index, @Nullable Object value, SqlTarget.Lookup lookup, boolean bindsInstants)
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
    return bindsInstants ? argument : argument.withInstantAsSeconds(toTimestamp);
  }

  private static void run(Connection connection, String sql, List<SqlArgument> arguments)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < arguments.size(); i++) {
        statement.setObject(i + 1, arguments.get(i).value());
      }
      statement.execute();
      for (SQLWarning w = statement.getWarnings(); w != null; w = w.getNextWarning()) {
        if (MISFITS.containsKey(w.getErrorCode()) || refusal(w, arguments).isPresent()) {
          throw w;
        }
      }
    }
  }

  /** Why a value does not fit, if this error means that the statement chose it. */
  private static Optional<SQLException> refusal(SQLException e, List<SqlArgument> arguments) {
    return arguments.stream()
        .<SQLException>flatMap(argument -> Stream.ofNullable(argument.refusal()))
        .filter(refusal -> TOO_MANY_ROWS.contains(e.getErrorCode()))
        .findFirst();
  }

  /** Rewrites the errors that quote values. Others stay whole: the engine must know lock errors. */
  private SQLException withoutValues(SQLException e) {
    String state = requireNonNullElse(e.getSQLState(), "HY000");
    int code = e.getErrorCode();
    if (MISFITS.containsKey(code) || state.startsWith("22")) {
      return new SQLDataException(
          describe(MISFITS.getOrDefault(code, "a value does not fit"), e), state, code);
    } else if (state.startsWith("23")) {
      return new SQLIntegrityConstraintViolationException(
          describe("a key or constraint refuses a value", e), state, code);
    } else if (code == SYNTAX_ERROR) {
      return new SQLException("Statement " + number + " has a syntax error", state, code);
    }
    return e;
  }

  private String describe(String problem, SQLException e) {
    Matcher subject = SUBJECT.matcher(String.valueOf(e.getMessage()));
    return "Statement %d: %s (%serror %d)"
        .formatted(
            number, problem, subject.find() ? subject.group(1) + ", " : "", e.getErrorCode());
  }
}
