package io.afterword.core.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.internal.util.InvalidText;
import io.afterword.core.internal.util.Json;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a column's values travel: as wire text in images and statements, and as Java objects.
 *
 * <p>A new type that travels as one of these needs one line, where its database names the kind of
 * each type. A new kind is decoded here, encoded in {@link WireValues}, and given its SQL by one
 * class of each database; the compiler points to those switches.
 */
public enum ColumnKind {
  INTEGER(Long.class),
  DECIMAL(BigDecimal.class),
  FLOAT(Float.class),
  DOUBLE(Double.class),
  BOOLEAN(Boolean.class),
  TEXT(String.class),
  /** Hexadecimal on the wire. */
  BINARY(byte[].class),
  /** Its stored bytes, in hexadecimal, on the wire. */
  VECTOR(float[].class),
  DATE(LocalDate.class),
  TIME(LocalTime.class),
  DATETIME(LocalDateTime.class),
  /** Seconds since 1970 on the wire, where 0 is MariaDB's zero timestamp. */
  TIMESTAMP(Instant.class);

  static final String ZERO_TIMESTAMP = "0000-00-00 00:00:00";

  private final Class<?> javaType;

  ColumnKind(Class<?> javaType) {
    this.javaType = javaType;
  }

  public Class<?> javaType() {
    return javaType;
  }

  /** Whether a field of a primitive type can hold a value. */
  public boolean isNumber() {
    return this == BOOLEAN || Number.class.isAssignableFrom(javaType);
  }

  /** Whether a value can be of any length. */
  public boolean isBulky() {
    return this == TEXT || isBytes();
  }

  /** Whether the database holds a value as bytes, whose hexadecimal digits are its wire text. */
  public boolean isBytes() {
    return this == BINARY || this == VECTOR;
  }

  /**
   * The value that a handler sees, from bytes of its own outside an image: binary as it is, text in
   * UTF-8, and anything else as an image of one column.
   *
   * @throws IllegalArgumentException naming the column, for text that is not valid
   */
  public @Nullable Object fromBytes(String column, byte @Nullable [] bytes) {
    if (bytes == null) {
      return null;
    }
    return switch (this) {
      case BINARY -> bytes;
      case VECTOR -> Vectors.floats(bytes);
      case TEXT -> InvalidText.refuse(column, InvalidText.marked(bytes));
      default -> decode(Json.read(bytes).get(0));
    };
  }

  /** What {@link #fromBytes} reads. */
  public byte @Nullable [] toBytes(@Nullable String wire) {
    if (wire == null) {
      return null;
    } else if (isBytes()) {
      return HexFormat.of().parseHex(wire);
    }
    return (this == TEXT ? wire : Json.write(List.of(wire))).getBytes(UTF_8);
  }

  /** The value that a handler sees; {@link io.afterword.Row} lists the types. */
  public @Nullable Object decode(@Nullable String wire) {
    if (wire == null || ((this == INTEGER || this == DECIMAL) && isPadded(wire))) {
      return wire;
    }
    try {
      return switch (this) {
        case INTEGER ->
            wire.length() < 19 && wire.indexOf('.') < 0 ? Long.valueOf(wire) : wide(wire);
        case DECIMAL -> new BigDecimal(wire);
        case FLOAT -> (float) Double.parseDouble(wire);
        case DOUBLE -> Double.valueOf(wire);
        case BOOLEAN -> wire.equals("1");
        case TEXT -> wire;
        case BINARY -> HexFormat.of().parseHex(wire);
        case VECTOR -> Vectors.floats(HexFormat.of().parseHex(wire));
        case DATE -> LocalDate.parse(wire);
        case TIME -> LocalTime.parse(wire);
        case DATETIME -> dateTime(wire);
        case TIMESTAMP -> instant(new BigDecimal(wire));
      };
    } catch (DateTimeException | NumberFormatException notOfThisKind) {
      return wire; // A date outside the calendar, or a value from after the type was altered.
    }
  }

  /** Whether reading it as a number would lose a sign or a leading zero. */
  private static boolean isPadded(String wire) {
    return wire.startsWith("+")
        || (wire.startsWith("0") && wire.length() > 1 && wire.charAt(1) != '.');
  }

  /** The usual form is read by position, which is much quicker than a formatter. */
  private static LocalDateTime dateTime(String wire) {
    int length = wire.length();
    if (length < 19
        || length > 29
        || wire.charAt(4) != '-'
        || wire.charAt(13) != ':'
        || (length > 19 && wire.charAt(19) != '.')) {
      return LocalDateTime.parse(wire.replace(' ', 'T'));
    }
    return LocalDateTime.of(
        Integer.parseInt(wire, 0, 4, 10),
        Integer.parseInt(wire, 5, 7, 10),
        Integer.parseInt(wire, 8, 10, 10),
        Integer.parseInt(wire, 11, 13, 10),
        Integer.parseInt(wire, 14, 16, 10),
        Integer.parseInt(wire, 17, 19, 10),
        length == 19
            ? 0
            : Integer.parseInt(wire, 20, length, 10) * (int) Math.pow(10, 29 - length));
  }

  private static Object wide(String wire) {
    BigDecimal number = new BigDecimal(wire);
    if (number.scale() != 0) {
      return number; // The column was altered to a decimal before its trigger was repaired.
    }
    BigInteger whole = number.unscaledValue();
    return whole.bitLength() < Long.SIZE ? Long.valueOf(whole.longValueExact()) : whole;
  }

  private static Object instant(BigDecimal seconds) {
    if (seconds.signum() == 0 && seconds.scale() < 9) { // H2 writes nine digits, and has no zero.
      return ZERO_TIMESTAMP;
    }
    long nanos = seconds.remainder(BigDecimal.ONE).movePointRight(9).longValue();
    return Instant.ofEpochSecond(seconds.longValue(), nanos);
  }
}
