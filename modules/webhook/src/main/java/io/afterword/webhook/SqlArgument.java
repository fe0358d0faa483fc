package io.afterword.webhook;

import io.afterword.EncodedValue;
import io.afterword.core.spi.shared.Destination;
import io.afterword.webhook.SqlAssignments.Assignment;
import java.sql.SQLDataException;
import org.jspecify.annotations.Nullable;

/**
 * What stands for one placeholder in one run of a statement.
 *
 * @param sql an expression with one parameter
 * @param refusal why the value does not fit, for a statement that may or may not choose it
 */
record SqlArgument(
    String sql,
    @Nullable Object value,
    boolean needsFixedZone,
    @Nullable SQLDataException refusal) {
  /** Raises an error only if it is evaluated. */
  private static final String TWO_ROWS = "(SELECT CAST(? AS CHAR) UNION ALL SELECT NULL)";

  static SqlArgument plain(@Nullable Object value) {
    return new SqlArgument("?", value, false, null);
  }

  /** A reply's value, converted as write-back by column would. */
  static SqlArgument converted(
      String statement, Object value, Assignment way, Destination destination)
      throws SQLDataException {
    try {
      if (destination.holdsAnyBytes()) {
        return plain(destination.convert(Json.text(value)));
      }
      return plain(
          destination.convert(value instanceof String text ? new EncodedValue(text) : value));
    } catch (IllegalArgumentException e) {
      SQLDataException refusal = new SQLDataException(statement + ": " + e.getMessage(), "22000");
      if (Json.text(value).equals(way.discarded())) {
        return plain(null);
      } else if (way.conditional()) {
        return new SqlArgument(TWO_ROWS, null, false, refusal);
      }
      throw refusal;
    }
  }
}
