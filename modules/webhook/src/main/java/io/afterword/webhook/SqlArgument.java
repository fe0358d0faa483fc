package io.afterword.webhook;

import io.afterword.EncodedValue;
import io.afterword.core.spi.shared.Destination;
import io.afterword.webhook.SqlAssignments.Assignment;
import java.math.BigDecimal;
import java.sql.SQLDataException;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What stands for one placeholder in one run of a statement.
 *
 * @param sql an expression with one parameter
 * @param refusal why the value does not fit, for a statement that may or may not choose it
 */
record SqlArgument(String sql, @Nullable Object value, @Nullable SQLDataException refusal) {
  /** FROM_UNIXTIME alone may turn a time that is out of range into NULL. */
  private static final String STORED_INSTANT = "IFNULL(FROM_UNIXTIME(?), 'out of range')";

  /** Raises an error only if it is evaluated. */
  private static final String TWO_ROWS = "(SELECT CAST(? AS CHAR) UNION ALL SELECT NULL)";

  static SqlArgument plain(@Nullable Object value) {
    return new SqlArgument("?", value, null);
  }

  /** A reply's value, converted as write-back by column would. */
  static SqlArgument converted(int statement, Object value, Assignment way, Destination destination)
      throws SQLDataException {
    try {
      if (destination.holdsAnyBytes()) {
        return plain(destination.convert(Json.text(value)));
      }
      return plain(
          destination.convert(value instanceof String text ? new EncodedValue(text) : value));
    } catch (IllegalArgumentException e) {
      SQLDataException refusal =
          new SQLDataException("Statement " + statement + ": " + e.getMessage(), "22000");
      if (Json.text(value).equals(way.discarded())) {
        return plain(null);
      } else if (way.conditional()) {
        return new SqlArgument(TWO_ROWS, null, refusal);
      }
      throw refusal;
    }
  }

  /**
   * MariaDB's driver would print an Instant in the JVM's zone, and the server read it in its own.
   */
  SqlArgument withInstantAsSeconds(boolean stored) {
    if (!(value instanceof Instant time)) {
      return this;
    }
    BigDecimal seconds =
        BigDecimal.valueOf(time.getEpochSecond())
            .add(BigDecimal.valueOf(time.getNano() / 1_000, 6));
    return new SqlArgument(stored ? STORED_INSTANT : "FROM_UNIXTIME(?)", seconds, null);
  }

  /** Whether the value would be ambiguous in the hour that the end of summer time repeats. */
  boolean needsFixedZone() {
    return sql.equals(STORED_INSTANT);
  }
}
