package io.afterword.core.internal.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.EncodedValue;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.net.URI;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a handler's value into a column's wire text, refusing what would be stored otherwise. */
public final class WireValues {
  private static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
  private static final Pattern TIME = Pattern.compile("-?\\d{1,3}:\\d\\d(:\\d\\d(\\.\\d{1,9})?)?");
  private static final Pattern DATETIME =
      Pattern.compile(DATE + "([ T]\\d\\d:\\d\\d(:\\d\\d(\\.\\d{1,9})?)?)?");
  private static final Pattern POSITION = Pattern.compile("\\s*\\+?\\d+\\s*");
  private static final int MAX_DIGITS = 1000;

  private WireValues() {}

  /** Throws {@link IllegalArgumentException}, naming the column but not the value. */
  public static @Nullable String encode(Column column, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    Object plain = plain(value);
    try {
      return switch (column.kind()) {
        case INTEGER ->
            plain instanceof Long || plain instanceof Integer
                ? plain.toString()
                : exact(number(plain), 0);
        case DECIMAL -> decimal(column, plain);
        case FLOAT, DOUBLE -> floating(column, plain);
        case BOOLEAN -> number(plain).signum() == 0 ? "0" : "1";
        case TEXT -> text(column, plain);
        case BINARY -> binary(value);
        case DATE -> temporal(plain, DATE);
        case TIME -> plain instanceof Duration duration ? time(duration) : temporal(plain, TIME);
        case DATETIME -> dateTime(plain);
        case TIMESTAMP -> timestamp(column, plain);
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

  private static BigDecimal number(Object value) {
    if (value instanceof Boolean truth) {
      return truth ? BigDecimal.ONE : BigDecimal.ZERO;
    }
    if (value.toString().length() > MAX_DIGITS) {
      throw new Unfit("it has too many digits");
    }
    BigDecimal number = new BigDecimal(value.toString());
    if (Math.abs((long) number.scale()) > MAX_DIGITS) {
      throw new Unfit("it is out of range");
    }
    return number;
  }

  private static String exact(BigDecimal number, int scale) {
    if (number.stripTrailingZeros().scale() > scale) {
      throw new Unfit("it has more than " + scale + " digits after the point");
    }
    return number.setScale(scale, RoundingMode.UNNECESSARY).toPlainString();
  }

  /** Floating point is an approximation already, so it alone is rounded. */
  private static String decimal(Column column, Object value) {
    BigDecimal number = number(value);
    boolean approximate = value instanceof Double || value instanceof Float;
    return exact(
        approximate ? number.setScale(column.scale(), RoundingMode.HALF_UP) : number,
        column.scale());
  }

  private static String floating(Column column, Object value) {
    BigDecimal number = number(value);
    double nearest = column.kind() == Kind.FLOAT ? number.floatValue() : number.doubleValue();
    if (Double.isInfinite(nearest)) {
      throw new Unfit("it is out of range");
    }
    return Double.toString(nearest);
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
    String text = value.toString();
    if (column.length() > 0 && text.codePointCount(0, text.length()) > column.length()) {
      throw new Unfit("it is too long");
    }
    boolean labelled = column.type().startsWith("enum(") || column.type().startsWith("set(");
    if (labelled && POSITION.matcher(text).matches() && !column.type().contains("'" + text + "'")) {
      throw new Unfit("it is no label, and MariaDB would take it for a position");
    }
    if (!UTF_8.newEncoder().canEncode(text)) {
      throw new Unfit("it holds half of a surrogate pair");
    }
    return text;
  }

  private static String binary(Object value) {
    HexFormat hex = HexFormat.of().withUpperCase();
    if (value instanceof byte[] bytes) {
      return hex.formatHex(bytes);
    } else if (value instanceof EncodedValue encoded) {
      return hex.formatHex(Base64.getDecoder().decode(encoded.text()));
    } else if (value instanceof String text) {
      return hex.formatHex(text.getBytes(UTF_8));
    } else if (value instanceof UUID id) {
      return hex.toHexDigits(id.getMostSignificantBits())
          + hex.toHexDigits(id.getLeastSignificantBits());
    }
    throw new Unfit("give it as a byte[]");
  }

  private static String temporal(Object value, Pattern form) {
    String text = value.toString();
    if (!form.matcher(text).matches()) {
      throw new Unfit("it is not in the column's ISO form");
    }
    return text.replace('T', ' ');
  }

  private static String time(Duration duration) {
    Duration size = duration.abs();
    return String.format(
        Locale.ROOT,
        "%s%02d:%02d:%02d.%09d",
        duration.isNegative() ? "-" : "",
        size.toHours(),
        size.toMinutesPart(),
        size.toSecondsPart(),
        size.toNanosPart());
  }

  /** A DATETIME has no zone, so a point in time is stored as UTC. */
  private static String dateTime(Object value) {
    boolean local = DATETIME.matcher(value.toString()).matches();
    return temporal(
        local ? value : LocalDateTime.ofInstant(instant(value), ZoneOffset.UTC), DATETIME);
  }

  private static String timestamp(Column column, Object value) {
    if (value.toString().startsWith(Kind.ZERO_TIMESTAMP)) {
      return "0";
    }
    if (DATETIME.matcher(value.toString()).matches()) {
      throw new Unfit("it has no time zone; give an Instant, or ISO text with an offset");
    }
    Instant instant = instant(value);
    if (instant.equals(Instant.EPOCH) && !column.type().startsWith("TIMESTAMP WITH")) {
      throw new Unfit("MariaDB takes the first instant of 1970 for its zero timestamp");
    }
    return BigDecimal.valueOf(instant.getEpochSecond())
        .add(BigDecimal.valueOf(instant.getNano(), 9))
        .toPlainString();
  }

  private static Instant instant(Object value) {
    return value instanceof Instant instant
        ? instant
        : OffsetDateTime.parse(value.toString()).toInstant();
  }

  /** A refusal whose message is safe to show, because it does not quote the value. */
  private static final class Unfit extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    Unfit(String message) {
      super(message);
    }
  }
}
