package io.afterword.core.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.EncodedValue;
import io.afterword.core.spi.shared.Texts;
import java.net.URI;
import java.time.DateTimeException;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.Base64;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a handler's value into a column's wire text, refusing what would be stored otherwise. */
public final class WireValues {
  private static final Pattern POSITION = Pattern.compile("\\s*\\+?\\d+\\s*");
  private static final HexFormat HEX = HexFormat.of().withUpperCase();

  private WireValues() {}

  /** Throws {@link IllegalArgumentException}, naming the column but not the value. */
  public static @Nullable String encode(Column column, @Nullable Object value) {
    if (value == null
        && column.kind() == ColumnKind.TIMESTAMP
        && !column.is(Column.Trait.NULLABLE)) {
      throw new IllegalArgumentException(
          "Column %s cannot be NULL, and MariaDB would store the time of writing"
              .formatted(column.name()));
    }
    return value == null ? null : encode(column, value, true);
  }

  /** The same for a value that finds a row. Rounded, it would find another. */
  public static String encodeKey(Column column, Object value) {
    return encode(column, value, false);
  }

  private static String encode(Column column, Object value, boolean round) {
    Object plain = plain(value);
    try {
      return switch (column.kind()) {
        case INTEGER -> WireNumbers.integer(column, plain);
        case DECIMAL ->
            round
                ? WireNumbers.rounded(plain, column.scale())
                : WireNumbers.exact(plain, column.scale());
        case FLOAT -> Double.toString(WireNumbers.nearestFloat(plain));
        case DOUBLE -> Double.toString(WireNumbers.nearestDouble(plain));
        case BOOLEAN -> WireNumbers.truth(column, plain);
        case TEXT -> text(column, plain);
        case BINARY -> binary(column, value);
        case VECTOR -> HEX.formatHex(Vectors.encode(column, plain));
        case DATE -> WireTimes.date(plain);
        case TIME -> WireTimes.time(plain);
        case DATETIME -> WireTimes.dateTime(plain);
        case TIMESTAMP -> WireTimes.timestamp(column, plain);
      };
    } catch (ArithmeticException | IllegalArgumentException | DateTimeException e) {
      String cause = e instanceof Unfit ? e.getMessage() : "it cannot be read as that type";
      throw new IllegalArgumentException(
          "The %s for column %s does not fit %s: %s"
              .formatted(
                  plain.getClass().getSimpleName(),
                  column.name(),
                  Texts.cut(column.type(), 80),
                  cause));
    }
  }

  private static Object plain(Object value) {
    if (value instanceof EncodedValue encoded) {
      return encoded.text();
    } else if (value instanceof Enum<?> constant) {
      return constant.name();
    } else if (value instanceof java.sql.Date date) {
      return date.toLocalDate();
    } else if (value instanceof java.sql.Time time) {
      return time.toLocalTime();
    } else if (value instanceof java.sql.Timestamp timestamp) {
      return timestamp.toInstant();
    } else if (value instanceof ZonedDateTime time) {
      return time.toOffsetDateTime();
    }
    return value;
  }

  private static String text(Column column, Object value) {
    if (!(value instanceof CharSequence
        || value instanceof Number
        || value instanceof Boolean
        || value instanceof Character
        || value instanceof UUID
        || value instanceof URI
        || value instanceof Temporal)) {
      throw new Unfit("give it as a String");
    }
    String text =
        value instanceof Number number ? WireNumbers.spelledOut(number) : value.toString();
    if (column.length() > 0 && text.codePointCount(0, text.length()) > column.length()) {
      throw new Unfit("it is too long");
    }
    if (column.is(Column.Trait.LABELLED)
        && POSITION.matcher(text).matches()
        && !column.type().contains("'" + text + "'")) {
      throw new Unfit("it is no label, and MariaDB would take it for a position");
    }
    if (!UTF_8.newEncoder().canEncode(text)) {
      throw new Unfit("it holds half of a surrogate pair");
    }
    return text;
  }

  private static String binary(Column column, Object value) {
    if (value instanceof byte[] bytes) {
      return HEX.formatHex(bytes);
    } else if (value instanceof String text) {
      return HEX.formatHex(text.getBytes(UTF_8));
    } else if (value instanceof UUID id) {
      return HEX.toHexDigits(id.getMostSignificantBits())
          + HEX.toHexDigits(id.getLeastSignificantBits());
    } else if (value instanceof EncodedValue encoded) {
      if (column.holdsAnyBytes()) {
        throw new Unfit("it could be Base64 or text; set the write-back's encoding");
      }
      return HEX.formatHex(Base64.getDecoder().decode(encoded.text()));
    }
    throw new Unfit("give it as a byte[]");
  }
}
