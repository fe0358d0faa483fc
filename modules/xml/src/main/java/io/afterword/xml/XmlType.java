package io.afterword.xml;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How a column's text is read. But for {@link #TEXT}, blank text is NULL. */
public enum XmlType {
  /** Exactly as written. */
  TEXT("text"),
  INTEGER("a whole number such as -12"),
  DECIMAL("a decimal number such as 1234.50"),
  DOUBLE("a finite number such as 1.5E3"),
  BOOLEAN("true, false, 1 or 0"),
  DATE("a date such as 2024-12-31"),
  TIME("a time such as 23:59:00"),
  /** ISO 8601, or RFC 822 as in RSS. A value with an offset is converted to UTC. */
  DATETIME("a date and time such as 2024-12-31T23:59:00Z or Tue, 31 Dec 2024 23:59:00 GMT"),
  /** Base64. */
  BINARY("Base64");

  private static final int MAX_NUMBER_LENGTH = 400;
  private static final Pattern PLAIN = Pattern.compile("[+-]?(\\d+\\.?\\d*|\\.\\d+)");
  private static final Pattern SCIENTIFIC = Pattern.compile(PLAIN + "([eE][+-]?\\d+)?");
  private static final Pattern SPACE = Pattern.compile("\\s+");

  private final String expected;

  XmlType(String expected) {
    this.expected = expected;
  }

  String expected() {
    return expected;
  }

  /** Throws {@link IllegalArgumentException} or {@link DateTimeException} for other text. */
  @Nullable Object parse(String written) {
    String text = this == TEXT ? written : written.strip();
    if (text.isEmpty() && this != TEXT) {
      return null;
    }
    return switch (this) {
      case TEXT -> text;
      case INTEGER -> integer(text);
      case DECIMAL -> new BigDecimal(number(text, PLAIN));
      case DOUBLE -> finite(Double.parseDouble(number(text, SCIENTIFIC)));
      case BOOLEAN -> truth(text);
      case DATE -> LocalDate.parse(text, DateTimeFormatter.ISO_DATE);
      case TIME -> LocalTime.parse(text);
      case DATETIME -> DateTimes.parse(text);
      case BINARY -> Base64.getDecoder().decode(SPACE.matcher(text).replaceAll(""));
    };
  }

  private static Object integer(String text) {
    if (text.length() <= 18) {
      return Long.valueOf(text);
    }
    return new BigDecimal(new BigInteger(number(text, PLAIN)));
  }

  private static String number(String text, Pattern form) {
    if (text.length() > MAX_NUMBER_LENGTH || !form.matcher(text).matches()) {
      throw new IllegalArgumentException();
    }
    return text;
  }

  private static double finite(double number) {
    if (!Double.isFinite(number)) {
      throw new IllegalArgumentException();
    }
    return number;
  }

  private static boolean truth(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "1" -> true;
      case "false", "0" -> false;
      default -> throw new IllegalArgumentException();
    };
  }
}
