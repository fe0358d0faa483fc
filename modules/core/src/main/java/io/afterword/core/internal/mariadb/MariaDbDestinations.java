package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.mariadb.MariaDbDialect.quote;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.spi.shared.Destination;
import io.afterword.core.spi.shared.Destinations;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the types of what a handler's own SQL assigns to, and the server's refusals. */
record MariaDbDestinations(Session session) implements Destinations {
  private static final Set<Integer> NO_TABLE = Set.of(1142, 1146);
  private static final Pattern TYPE_OF =
      Pattern.compile("TYPE OF (?:`([^`]+)`\\.)?`([^`]+)`\\.`([^`]+)`");

  /** Where messages name their subject, after any value that they quote. */
  private static final Pattern SUBJECT =
      Pattern.compile("(?s)^.*((?:[Cc]olumn|for key|CONSTRAINT) (?:[`'][\\w$ -]+[`']\\.?)++)");

  private static final Map<Integer, String> MISFITS =
      Map.of(
          1048, "a value is NULL",
          1264, "a value is out of range",
          1265, "a value would be cut short or rounded",
          1292, "a value has the wrong form",
          1366, "a value has the wrong form",
          1406, "a value is too long");

  @Override
  public List<Destination> columns(@Nullable String schema, String table) throws SQLException {
    return List.copyOf(show(schema, table));
  }

  @Override
  public List<Destination> parameters(@Nullable String schema, String procedure)
      throws SQLException {
    List<Column> parameters = new ArrayList<>();
    for (Column declared :
        session.query(
            """
            SELECT PARAMETER_NAME, DTD_IDENTIFIER, COLLATION_NAME FROM information_schema.PARAMETERS
            WHERE SPECIFIC_SCHEMA = IFNULL(?, DATABASE()) AND SPECIFIC_NAME = ?
              AND ROUTINE_TYPE = 'PROCEDURE' ORDER BY ORDINAL_POSITION
            """,
            row ->
                MariaDbTypes.column(row.getString(1), row.getString(2), row.getString(3), Set.of()),
            schema,
            procedure)) {
      parameters.add(resolved(schema, declared));
    }
    return List.copyOf(parameters);
  }

  /**
   * The driver would print an Instant in the JVM's zone, and the server read it in its own.
   * FROM_UNIXTIME alone may turn a time that is out of range into NULL, and its result is ambiguous
   * in the hour that the end of summer time repeats.
   */
  @Override
  public Bound instant(Instant time, boolean stored) {
    return new Bound(
        stored ? "IFNULL(FROM_UNIXTIME(?), 'out of range')" : "FROM_UNIXTIME(?)",
        BigDecimal.valueOf(time.getEpochSecond())
            .add(BigDecimal.valueOf(time.getNano() / 1_000, 6)),
        stored);
  }

  @Override
  public String inFixedZone(String statement) {
    return "SET STATEMENT time_zone = " + MariaDbTransaction.FIXED_ZONE + " FOR " + statement;
  }

  @Override
  public Optional<ZoneId> sessionZone() throws SQLException {
    return session.first(
        "SELECT @@time_zone, TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())",
        row -> zone(row.getString(1), ZoneOffset.ofTotalSeconds(row.getInt(2))));
  }

  @Override
  public Optional<String> refusal(
      @Nullable String schema, String table, Destination column, Object value) throws SQLException {
    Optional<String> reason =
        isInvalidJson(schema, table, column, value)
            ? Optional.of("it is not JSON")
            : assign(qualified(schema, table) + "." + quote(column.name()), value);
    return reason.map(
        why -> "The value for column %s does not fit: %s".formatted(column.name(), why));
  }

  /** A variable of a column's type refuses what the column would, and needs no row or lock. */
  private Optional<String> assign(String column, Object value) {
    Bound bound =
        value instanceof Instant time ? instant(time, true) : new Bound("?", value, false);
    try {
      session.update(
          "SET STATEMENT sql_mode = %s FOR BEGIN NOT ATOMIC DECLARE v TYPE OF %s DEFAULT %s; END"
              .formatted(MariaDbTransaction.SQL_MODE, column, bound.sql()),
          bound.value());
      return Optional.empty();
    } catch (SQLException e) {
      return misfit(e); // Other errors, such as a missing right, say nothing of the value.
    }
  }

  /** A JSON column is a LONGTEXT with a constraint. */
  private boolean isInvalidJson(
      @Nullable String schema, String table, Destination column, Object value) throws SQLException {
    return column.type().startsWith("longtext")
        && session.number(
                """
                SELECT COUNT(*) FROM information_schema.CHECK_CONSTRAINTS
                WHERE CONSTRAINT_SCHEMA = IFNULL(?, DATABASE()) AND TABLE_NAME = ?
                  AND CHECK_CLAUSE = ? AND NOT JSON_VALID(?)
                """,
                schema,
                table,
                "json_valid(" + quote(column.name()) + ")",
                value)
            > 0;
  }

  @Override
  public Optional<String> misfit(SQLException error) {
    return Optional.ofNullable(MISFITS.get(error.getErrorCode()));
  }

  @Override
  public Optional<String> subject(SQLException error) {
    Matcher found = SUBJECT.matcher(String.valueOf(error.getMessage()));
    return found.find() ? Optional.of(found.group(1)) : Optional.empty();
  }

  @Override
  public boolean isSyntaxError(SQLException error) {
    return error.getErrorCode() == 1064;
  }

  @Override
  public boolean isTooManyRows(SQLException error) {
    return error.getErrorCode() == 1242;
  }

  @Override
  public boolean roundsFloats() {
    return true;
  }

  /** Unlike information_schema, SHOW knows temporary tables. It needs no right to SELECT. */
  private List<Column> show(@Nullable String schema, String table) throws SQLException {
    String sql = "SHOW FULL COLUMNS FROM " + qualified(schema, table);
    return Errors.unless(NO_TABLE, () -> session.query(sql, MariaDbDestinations::shown), List.of());
  }

  private static String qualified(@Nullable String schema, String table) {
    return (schema == null ? "" : quote(schema) + ".") + quote(table);
  }

  private static Column shown(ResultSet row) throws SQLException {
    Set<Trait> traits =
        row.getString("Extra").contains("INVISIBLE") ? Set.of(Trait.INVISIBLE) : Set.of();
    return MariaDbTypes.column(
        row.getString("Field"), row.getString("Type"), row.getString("Collation"), traits);
  }

  /** A parameter may borrow a column's type. */
  private Column resolved(@Nullable String schema, Column parameter) throws SQLException {
    Matcher anchor = TYPE_OF.matcher(parameter.type());
    if (!anchor.matches()) {
      return parameter;
    }
    return show(anchor.group(1) == null ? schema : anchor.group(1), anchor.group(2)).stream()
        .filter(column -> column.name().equalsIgnoreCase(anchor.group(3)))
        .findFirst()
        .orElse(parameter);
  }

  private static ZoneId zone(String name, ZoneOffset offset) {
    if (ZoneId.getAvailableZoneIds().contains(name)) {
      return ZoneId.of(name);
    }
    // SYSTEM does not say which zone it is. One that agrees with ours is taken to be ours.
    ZoneId own = ZoneId.systemDefault();
    return name.equals("SYSTEM") && own.getRules().getOffset(Instant.now()).equals(offset)
        ? own
        : offset;
  }
}
