package io.afterword.core.internal.schema;

import io.afterword.core.internal.schema.Column.Trait;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** The part of {@link WireValues} that is about numbers and truth values. */
final class WireNumbers {
  private static final int MAX_DIGITS = 1000;

  private WireNumbers() {}

  static String integer(Column column, Object value) {
    String digits =
        value instanceof Long || value instanceof Integer
            ? value.toString()
            : exact(number(truthOr(column, value)), 0);
    if (column.is(Trait.YEAR) && digits.length() <= 2 && !digits.equals("0")) {
      throw new Unfit("it does not say which century");
    } else if (column.is(Trait.BITS) && digits.startsWith("-")) {
      throw new Unfit("it is negative");
    }
    return digits;
  }

  static String truth(Column column, Object value) {
    return number(truthOr(column, value)).signum() == 0 ? "0" : "1";
  }

  static String rounded(Object value, int scale) {
    return number(value).setScale(scale, RoundingMode.HALF_UP).toPlainString();
  }

  static String exact(Object value, int scale) {
    BigDecimal number = number(value);
    if (number.stripTrailingZeros().scale() > scale) {
      throw new Unfit("it has more than " + scale + " digits after the point");
    }
    return number.setScale(scale, RoundingMode.UNNECESSARY).toPlainString();
  }

  static float nearestFloat(Object value) {
    return (float) finite(number(value).floatValue());
  }

  static double nearestDouble(Object value) {
    return finite(number(value).doubleValue());
  }

  /** The number with no exponent. */
  static String spelledOut(Number value) {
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
