package io.afterword.webhook;

import static java.util.Objects.requireNonNullElse;

import io.afterword.Change;
import io.afterword.Row;
import io.afterword.SqlWork;
import java.math.BigDecimal;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A statement whose placeholders are bound as parameters. {@code number} counts from 1. */
record SqlStatement(int number, Template template) {
  static final String SETTING = "sql";

  private static final int SYNTAX_ERROR = 1064;
  private static final Pattern QUOTED_OR_COMMENT =
      Pattern.compile(
          "(?s)'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|`[^`]*`"
              + "|/\\*.*?\\*/|(?:--\\s|#)[^\\n]*");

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
    String code = QUOTED_OR_COMMENT.matcher(template.join(i -> "\0")).replaceAll(" ");
    if (code.chars().filter(c -> c == 0).count() != template.placeholders().size()) {
      throw new InvalidSettingException(
          SETTING,
          "statement %d has a placeholder inside quotes or a comment; write it bare, as in CONCAT('No. ', {{id}})"
              .formatted(number));
    } else if (code.contains("?")) {
      throw new InvalidSettingException(
          SETTING, "statement " + number + " has a ?; name the value instead, as in {{id}}");
    }
    return new SqlStatement(number, template);
  }

  /** Reads the values now, so that a missing one fails before any transaction starts. */
  SqlWork bind(Change<Row> change, JsonNode reply) {
    List<@Nullable Object> values = new ArrayList<>();
    template.placeholders().forEach(placeholder -> values.add(placeholder.value(change, reply)));
    return connection -> {
      try {
        run(connection, values);
      } catch (SQLException e) {
        throw withoutValues(e);
      }
    };
  }

  private void run(Connection connection, List<@Nullable Object> values) throws SQLException {
    // MariaDB's driver prints an Instant in the JVM's zone, and the server reads it in its own.
    boolean epoch =
        values.stream().anyMatch(Instant.class::isInstance)
            && !connection.getMetaData().getDatabaseProductName().equals("H2");
    String sql =
        template.join(i -> epoch && values.get(i) instanceof Instant ? "FROM_UNIXTIME(?)" : "?");
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < values.size(); i++) {
        Object value = values.get(i);
        statement.setObject(i + 1, epoch && value instanceof Instant time ? seconds(time) : value);
      }
      statement.execute();
      for (SQLWarning w = statement.getWarnings(); w != null; w = w.getNextWarning()) {
        if (MISFITS.containsKey(w.getErrorCode())) {
          throw w;
        }
      }
    }
  }

  private static BigDecimal seconds(Instant time) {
    return BigDecimal.valueOf(time.getEpochSecond())
        .add(BigDecimal.valueOf(time.getNano() / 1_000, 6));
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
