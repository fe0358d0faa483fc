package io.afterword.xml;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Refuses the values that the database would silently store as others. Core has the same rules for
 * a write-back, but this module runs without core; ConversionTest compares the two.
 */
final class ColumnValues {
  private static final Pattern POSITION = Pattern.compile("\\s*\\+?\\d+\\s*");
  private static final Pattern NUMBER =
      Pattern.compile("[+-]?(\\d+\\.?\\d*|\\.\\d+)([eE][+-]?\\d{1,3})?");
  private static final int MAX_NUMBER_LENGTH = 400;
  private static final int MAX_YEAR = 9999;

  /** Says what was expected, and does not quote the value. */
  static final class Unfit extends Exception {
    private static final long serialVersionUID = 1;

    Unfit(String reason) {
      super(reason);
    }
  }

  private ColumnValues() {}

  static boolean hasLabels(String declared) {
    return declared.startsWith("enum(") || declared.startsWith("set(");
  }

  /** The value to bind. */
  static @Nullable Object fit(Table.Column column, @Nullable Object value) throws Unfit {
    if (value == null) {
      return null;
    } else if (hasLabels(column.declared())) {
      return value instanceof byte[] ? value : label(column, value.toString());
    } else if (value instanceof LocalDate date) {
      checkYear(date.getYear());
    } else if (DateTimes.inUtc(value) instanceof LocalDateTime time) {
      checkTime(column, time);
      return time;
    } else if (column.type() == XmlType.INTEGER) {
      return integer(column, value);
    } else if (value instanceof BigDecimal number) {
      checkScale(column, number);
    }
    return value;
  }

  private static String label(Table.Column column, String text) throws Unfit {
    if (POSITION.matcher(text).matches() && !column.declared().contains("'" + text + "'")) {
      throw new Unfit(
          "expected one of the column's labels, found a number that MariaDB would take for a position");
    }
    return text;
  }

  private static Object integer(Table.Column column, Object value) throws Unfit {
    boolean year = column.declared().equals("YEAR");
    if ((value instanceof Long && !year) || !(value instanceof Number || value instanceof String)) {
      return value;
    }
    BigDecimal number = number(value.toString().strip());
    checkScale(column, number);
    if (year && number.signum() > 0 && number.precision() - number.scale() <= 2) {
      throw new Unfit("expected a year of four digits, found one that does not say which century");
    }
    return number;
  }

  private static BigDecimal number(String text) throws Unfit {
    if (text.length() > MAX_NUMBER_LENGTH || !NUMBER.matcher(text).matches()) {
      throw new Unfit("expected " + XmlType.INTEGER.expected() + ", found other text");
    }
    return new BigDecimal(text);
  }

  private static void checkScale(Table.Column column, BigDecimal number) throws Unfit {
    if (number.scale() > column.scale() && number.stripTrailingZeros().scale() > column.scale()) {
      throw new Unfit(
          "expected at most %d decimal places, found more; widen the column, or use round() in the path"
              .formatted(column.scale()));
    }
  }

  private static void checkTime(Table.Column column, LocalDateTime utc) throws Unfit {
    checkYear(utc.getYear());
    // MariaDB takes the first instant for its zero timestamp.
    if (column.zone() == Table.Zone.SESSION && !utc.isAfter(LocalDate.EPOCH.atStartOfDay())) {
      throw new Unfit("expected a time after the start of 1970 for a TIMESTAMP, found another");
    }
  }

  /** The driver would drop the sign, or the higher digits. */
  private static void checkYear(int year) throws Unfit {
    if (year < 0 || year > MAX_YEAR) {
      throw new Unfit("expected a year from 0000 to 9999, found another");
    }
  }
}
