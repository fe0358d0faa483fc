package io.afterword.core.spi.shared;

import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a handler's own SQL can assign values to, as its connection sees that now, and what the
 * database says when it refuses one. A null schema is the connection's.
 */
public interface Destinations {
  /** An expression with one parameter. The statement may have to be run {@link #inFixedZone}. */
  record Bound(String sql, Object value, boolean needsFixedZone) {}

  /** A table's columns, in order; none if it is missing or closed to the account. */
  List<Destination> columns(@Nullable String schema, String table) throws SQLException;

  /** A stored procedure's parameters, in order; none if it does not exist. */
  default List<Destination> parameters(@Nullable String schema, String procedure)
      throws SQLException {
    return List.of();
  }

  /**
   * What stands for an instant, which is either stored in a TIMESTAMP or used in some other way.
   */
  default Bound instant(Instant time, boolean stored) {
    return new Bound("?", time, false);
  }

  /**
   * Sets a parameter, counted from 1.
   *
   * @param beside whether it is assigned to something or compared, and so should take that type
   */
  default void bind(PreparedStatement statement, int index, @Nullable Object value, boolean beside)
      throws SQLException {
    statement.setObject(index, value);
  }

  /** The statement, run in a zone where no local time is ambiguous. NOW() keeps its value. */
  default String inFixedZone(String statement) {
    return statement;
  }

  /**
   * Asks the database whether a column's type takes a value, without writing it.
   *
   * @param value as {@link Destination#convert} gives it
   * @return why not, without the value; empty too if the database cannot tell
   */
  default Optional<String> refusal(
      @Nullable String schema, String table, Destination column, Object value) throws SQLException {
    return Optional.empty();
  }

  /** What an error or a mere warning says of a value that cannot be stored, without the value. */
  default Optional<String> misfit(SQLException error) {
    return Optional.empty();
  }

  /** The column, key or constraint that an error names. */
  default Optional<String> subject(SQLException error) {
    return Optional.empty();
  }

  /** Whether it is a syntax error whose message may quote the values that were bound. */
  default boolean isSyntaxError(SQLException error) {
    return false;
  }

  /** Whether a subquery returned more than one row. */
  boolean isTooManyRows(SQLException error);

  /** The {@link java.sql.Types} constant by which to read a result's column. */
  default int jdbcType(ResultSetMetaData columns, int index) throws SQLException {
    return columns.getColumnType(index);
  }

  /** Whether a result gives a FLOAT with fewer digits than it has. */
  default boolean roundsFloats() {
    return false;
  }

  /** The zone in which the driver is shown a TIMESTAMP; empty if it gets the instant itself. */
  default Optional<ZoneId> sessionZone() throws SQLException {
    return Optional.empty();
  }
}
