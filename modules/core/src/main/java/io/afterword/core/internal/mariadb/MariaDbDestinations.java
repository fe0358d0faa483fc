package io.afterword.core.internal.mariadb;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Column.Trait;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the types of what a handler's own SQL assigns to. A null schema is the session's. */
public final class MariaDbDestinations {
  private static final Set<Integer> NO_TABLE = Set.of(1142, 1146);
  private static final Pattern TYPE_OF =
      Pattern.compile("TYPE OF (?:`([^`]+)`\\.)?`([^`]+)`\\.`([^`]+)`");

  private MariaDbDestinations() {}

  /** None if the table is missing or closed to the account. */
  public static List<Column> columns(Session session, @Nullable String schema, String table)
      throws SQLException {
    try {
      return show(session, schema, table);
    } catch (SQLException e) {
      if (NO_TABLE.contains(e.getErrorCode())) {
        return List.of();
      }
      throw e;
    }
  }

  /** Unlike information_schema, SHOW knows temporary tables. It needs no right to SELECT. */
  private static List<Column> show(Session session, @Nullable String schema, String table)
      throws SQLException {
    return session.query(
        "SHOW FULL COLUMNS FROM "
            + (schema == null ? "" : MariaDbDialect.quote(schema) + ".")
            + MariaDbDialect.quote(table),
        row ->
            MariaDbTypes.column(
                row.getString("Field"),
                row.getString("Type"),
                row.getString("Collation"),
                row.getString("Extra").contains("INVISIBLE") ? Set.of(Trait.INVISIBLE) : Set.of()));
  }

  public static List<Column> parameters(Session session, @Nullable String schema, String procedure)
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
      parameters.add(resolved(session, schema, declared));
    }
    return parameters;
  }

  public static String inFixedZone(String statement) {
    return "SET STATEMENT time_zone = " + MariaDbTransaction.FIXED_ZONE + " FOR " + statement;
  }

  /** A parameter may borrow a column's type. */
  private static Column resolved(Session session, @Nullable String schema, Column parameter)
      throws SQLException {
    Matcher anchor = TYPE_OF.matcher(parameter.type());
    if (!anchor.matches()) {
      return parameter;
    }
    return columns(session, anchor.group(1) == null ? schema : anchor.group(1), anchor.group(2))
        .stream()
        .filter(column -> column.name().equalsIgnoreCase(anchor.group(3)))
        .findFirst()
        .orElse(parameter);
  }
}
