package io.afterword.core.internal.postgres;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.spi.shared.Destination;
import io.afterword.core.spi.shared.Destinations;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the types of what a handler's own SQL assigns to, and the server's refusals. */
record PostgresDestinations(Session session) implements Destinations {
  private static final Pattern SUBJECT = Pattern.compile("(?:column|constraint) \"[\\w$ -]+\"");
  private static final Map<String, String> MISFITS =
      Map.of(
          "23502", "a value is NULL",
          "22003", "a value is out of range",
          "22008", "a value is out of range",
          "22007", "a value has the wrong form",
          "22P02", "a value has the wrong form",
          "22001", "a value is too long");

  @Override
  public List<Destination> columns(@Nullable String schema, String table) throws SQLException {
    Optional<Long> oid = PostgresTables.find(session, schema, table);
    return oid.isEmpty() ? List.of() : List.copyOf(PostgresTables.columns(session, oid.get()));
  }

  @Override
  public List<Destination> parameters(@Nullable String schema, String procedure)
      throws SQLException {
    String sql =
        """
        SELECT COALESCE(p.proargnames[a.n], ''), format_type(a.type, -1)
        FROM pg_proc p, unnest(p.proargtypes::oid[]) WITH ORDINALITY a (type, n)
        WHERE p.oid = to_regproc(concat_ws('.', quote_ident(lower(?::text)), quote_ident(lower(?::text)))) ORDER BY a.n
        """;
    return List.copyOf(
        session.query(
            sql,
            row ->
                PostgresTypes.column(
                    row.getString(1), row.getString(2), null, Set.of(Trait.NULLABLE)),
            schema,
            procedure));
  }

  @Override
  public Bound instant(Instant time, boolean stored) {
    return new Bound("?", time.atOffset(ZoneOffset.UTC), false);
  }

  /** Text that is sent with a type fits no uuid, json, enum or date. */
  @Override
  public void bind(PreparedStatement statement, int index, @Nullable Object value, boolean beside)
      throws SQLException {
    if (value == null && !beside) {
      statement.setNull(index, Types.VARCHAR);
    } else if (value instanceof String && beside) {
      statement.setObject(index, value, Types.OTHER);
    } else {
      statement.setObject(index, value);
    }
  }

  @Override
  public int jdbcType(ResultSetMetaData columns, int index) throws SQLException {
    return switch (columns.getColumnTypeName(index)) {
      case "timestamptz" -> Types.TIMESTAMP_WITH_TIMEZONE;
      case "bit", "money" -> Types.VARCHAR;
      default -> columns.getColumnType(index);
    };
  }

  @Override
  public Optional<String> misfit(SQLException error) {
    return Optional.ofNullable(MISFITS.get(String.valueOf(error.getSQLState())));
  }

  /** Of a data error, the first line may quote the value. */
  @Override
  public Optional<String> subject(SQLException error) {
    Matcher found =
        SUBJECT.matcher(String.valueOf(error.getMessage()).lines().findFirst().orElse(""));
    return String.valueOf(error.getSQLState()).startsWith("23") && found.find()
        ? Optional.of(found.group())
        : Optional.empty();
  }

  @Override
  public boolean isTooManyRows(SQLException error) {
    return "21000".equals(error.getSQLState());
  }
}
