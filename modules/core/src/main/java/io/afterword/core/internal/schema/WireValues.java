package io.afterword.core.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.EncodedValue;
import io.afterword.core.internal.schema.Column.Trait;
import io.afterword.core.spi.shared.Texts;
import java.math.BigDecimal;
import java.math.RoundingMode;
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
  private static final int MAX_DIGITS = 1000;
  private static final Pattern POSITION = Pattern.compile("\\s*\\+?\\d+\\s*");

  /** Values that are no finite number, or no time of the years 1 to 9999, as they were read. */
  private static final Pattern BEYOND =
      Pattern.compile("NaN|-?[Ii]nfinity|-0\\.0|\\d{4,7}-[\\d:.T-]+ BC|\\d{5,7}-[\\d:.T-]+");

  private static final HexFormat HEX = HexFormat.of().withUpperCase();

  private WireValues() {}

  /** Throws {@link IllegalArgumentException}, naming the column but not the value. */
  public static @Nullable String encode(Column column, @Nullable Object value) {
    if (value == null && column.is(Trait.UNIX_TIME) && !column.is(Trait.NULLABLE)) {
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
    if (column.is(Trait.UNBOUNDED) && BEYOND.matcher(plain.toString()).matches()) {
      return plain.toString();
    }
    try {
      return switch (column.kind()) {
        case INTEGER -> integer(column, plain);
        case DECIMAL ->
            column.is(Trait.ANY_SCALE)
                ? number(plain).toPlainString()
                : decimal(plain, column.scale(), round);
        case FLOAT -> Double.toString(nearestFloat(plain));
        case DOUBLE -> Double.toString(finite(number(plain).doubleValue()));
        case BOOLEAN -> number(truthOr(column, plain)).signum() == 0 ? "0" : "1";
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
      String given = plain.getClass().getSimpleName();
      String type = Texts.cut(column.type(), 80);
      throw new IllegalArgumentException(
          "The %s for column %s does not fit %s: %s".formatted(given, column.name(), type, cause));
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
    String text = value instanceof Number number ? spelledOut(number) : value.toString();
    if (column.length() > 0 && text.codePointCount(0, text.length()) > column.length()) {
      throw new Unfit("it is too long");
    }
    if (column.is(Trait.LABELLED)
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

  private static String integer(Column column, Object value) {
    String digits =
        value instanceof Long || value instanceof Integer
            ? value.toString()
            : decimal(number(truthOr(column, value)), 0, false);
    if (column.is(Trait.YEAR) && digits.length() <= 2 && !digits.equals("0")) {
      throw new Unfit("it does not say which century");
    } else if (column.is(Trait.BITS) && digits.startsWith("-")) {
      throw new Unfit("it is negative");
    }
    return digits;
  }

  private static String decimal(Object value, int scale, boolean round) {
    BigDecimal number = number(value);
    if (!round && number.stripTrailingZeros().scale() > scale) {
      throw new Unfit("it has more than " + scale + " digits after the point");
    }
    return number.setScale(scale, RoundingMode.HALF_UP).toPlainString();
  }

  static float nearestFloat(Object value) {
    return (float) finite(number(value).floatValue());
  }

  /** The number with no exponent. */
  private static String spelledOut(Number value) {
    String text = value.toString();
    if (!text.contains("E")) {
      return text;
    }
    BigDecimal number = number(value);
    return (value instanceof BigDecimal ? number : number.stripTrailingZeros()).toPlainString();
  }

  private static Object truthOr(Column column, Object value) {
    if (value instanceof String text && column.is(Trait.FLAG)) {
      String word = text.strip();
      if (word.equalsIgnoreCase("true") || word.equalsIgnoreCase("false")) {
        return Boolean.valueOf(word);
      }
    }
    return value;
  }

  private static BigDecimal number(Object value) {
    if (value instanceof Boolean truth) {
      return truth ? BigDecimal.ONE : BigDecimal.ZERO;
    }
    String text = value.toString().strip();
    if (text.length() > MAX_DIGITS) {
      throw new Unfit("it has too many digits");
    }
    BigDecimal number = new BigDecimal(text);
    if (Math.abs((long) number.scale()) > MAX_DIGITS) {
      throw new Unfit("it is out of range");
    }
    return number;
  }

  private static double finite(double number) {
    if (Double.isInfinite(number)) {
      throw new Unfit("it is out of range");
    }
    return number;
  }
}
