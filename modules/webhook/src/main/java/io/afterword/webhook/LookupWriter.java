package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.spi.shared.Destinations;
import io.afterword.core.spi.shared.Inputs;
import java.io.ByteArrayOutputStream;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/**
 * Writes a lookup's result as it is stored: a JSON array of the columns' names and then of each
 * row, with the values in the forms of the default body.
 *
 * @param floats the positions of FLOAT columns that come as DOUBLE
 */
record LookupWriter(String name, ResultSet result, Destinations destinations, Set<Integer> floats) {
  static final int MAX_ROWS = 10_000;

  /** A result that no template could use. */
  static final class Unusable extends SQLException {
    private static final long serialVersionUID = 1L;

    Unusable(String reason) {
      super(reason);
    }
  }

  private interface ColumnReader {
    @Nullable Object read() throws SQLException;
  }

  String toJson() throws SQLException {
    ResultSetMetaData columns = result.getMetaData();
    List<ColumnReader> readers = new ArrayList<>();
    Set<String> distinct = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
    try (JsonGenerator out = Json.MAPPER.createGenerator(bytes)) {
      out.writeStartArray().writeStartArray();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        if (!distinct.add(columns.getColumnLabel(i))) {
          throw new Unusable(
              "Lookup %s has two columns named %s; rename one with AS"
                  .formatted(name, columns.getColumnLabel(i)));
        }
        out.writeString(columns.getColumnLabel(i));
        readers.add(reader(columns, i));
      }
      out.writeEndArray();
      for (int rows = 1; result.next(); rows++) {
        out.writeStartArray();
        for (ColumnReader reader : readers) {
          Json.write(out, reader.read());
        }
        out.writeEndArray().flush();
        if (rows > MAX_ROWS || bytes.size() >= Inputs.MAX_BYTES) {
          throw new Unusable(
              "Lookup %s returns more than %s rows or %s KiB; select less"
                  .formatted(name, MAX_ROWS, Inputs.MAX_BYTES >> 10));
        }
      }
      out.writeEndArray();
    }
    return bytes.toString(UTF_8);
  }

  private ColumnReader reader(ResultSetMetaData columns, int i) throws SQLException {
    if (floats.contains(i)) {
      return () -> result.getObject(i) instanceof Number number ? number.floatValue() : null;
    }
    String type = columns.getColumnTypeName(i);
    return switch (destinations.jdbcType(columns, i)) {
      case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB ->
          type.equalsIgnoreCase("UUID") ? () -> result.getString(i) : () -> result.getBytes(i);
      case Types.BIT, Types.BOOLEAN -> () -> flag(i, type);
      case Types.TINYINT,
          Types.SMALLINT,
          Types.INTEGER,
          Types.BIGINT,
          Types.DECIMAL,
          Types.NUMERIC ->
          () -> result.getBigDecimal(i);
      case Types.REAL, Types.FLOAT, Types.DOUBLE -> () -> result.getObject(i);
      case Types.DATE -> type.equals("YEAR") ? () -> wholeOrNull(i) : () -> result.getString(i);
      case Types.TIMESTAMP ->
          time(i, type.equals("TIMESTAMP") ? destinations.sessionZone().orElse(null) : null);
      case Types.TIMESTAMP_WITH_TIMEZONE ->
          () ->
              Optional.ofNullable(result.getObject(i, OffsetDateTime.class))
                  .map(OffsetDateTime::toInstant)
                  .orElse(null);
      default -> () -> result.getString(i);
    };
  }

  /** The driver calls a TINYINT(1) a BOOLEAN, and it can hold other numbers than 0 and 1. */
  private @Nullable Object flag(int i, String type) throws SQLException {
    String text = result.getString(i);
    return type.matches("BOOLEAN|bool") && String.valueOf(text).matches("TRUE|FALSE|t|f|true|false")
        ? result.getObject(i)
        : wholeOrNull(i);
  }

  private @Nullable Long wholeOrNull(int i) throws SQLException {
    long number = result.getLong(i);
    return result.wasNull() ? null : number;
  }

  /** A zero date stays text. With a zone, the time is an instant. */
  private ColumnReader time(int i, @Nullable ZoneId zone) {
    return () -> {
      String text = result.getString(i);
      try {
        LocalDateTime time = text == null ? null : LocalDateTime.parse(text.replace(' ', 'T'));
        return time == null || zone == null ? time : time.atZone(zone).toInstant();
      } catch (DateTimeException zeroDate) {
        return text;
      }
    };
  }
}
