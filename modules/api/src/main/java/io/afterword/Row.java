package io.afterword;

import java.time.DateTimeException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The untyped image of a row. Column names match in any letter case.
 *
 * <p>Integers and bits are {@code Long} ({@code BigInteger} past its range), decimals {@code
 * BigDecimal}, floating point {@code Float} or {@code Double}, text {@code String}, binary and
 * geometry {@code byte[]}, vectors {@code float[]}, and H2's booleans {@code Boolean}. DATE, TIME,
 * DATETIME and TIMESTAMP are {@code LocalDate}, {@code LocalTime}, {@code LocalDateTime} and {@code
 * Instant}; a value that those cannot hold, such as {@code 0000-00-00} or {@code -838:59:59}, is
 * the database's {@code String}.
 */
public final class Row {
  private final List<String> columns;
  private final @Nullable Object[] values;

  private Row(List<String> columns, @Nullable Object[] values) {
    this.columns = columns;
    this.values = values;
  }

  /** A row with these values, in the map's order. */
  public static Row of(Map<String, ? extends @Nullable Object> values) {
    return new Row(List.copyOf(values.keySet()), values.values().toArray());
  }

  /** A row with one value for each column. */
  public static Row of(List<String> columns, List<? extends @Nullable Object> values) {
    if (columns.size() != values.size()) {
      throw new IllegalArgumentException(
          "Expected a value for each of " + columns + ", found " + values.size());
    }
    return new Row(List.copyOf(columns), values.toArray());
  }

  public List<String> columns() {
    return columns;
  }

  public boolean has(String column) {
    return indexOf(column) >= 0;
  }

  /**
   * The column's value; null only for SQL NULL.
   *
   * @throws IllegalArgumentException if the column was not captured
   */
  public @Nullable Object get(String column) {
    int index = indexOf(column);
    if (index < 0) {
      throw new IllegalArgumentException(
          "Column " + column + " was not captured; the row has " + columns);
    }
    return values[index];
  }

  /**
   * The column's value as another type, such as {@code Integer}, {@code Boolean}, {@code UUID} or
   * an enum.
   *
   * @throws IllegalArgumentException if the type cannot hold the value
   */
  @SuppressWarnings("unchecked") // Class.cast would refuse int.class and its kin
  public <V> @Nullable V get(String column, Class<V> type) {
    Object value = get(column);
    if (value == null) {
      return null;
    }
    try {
      return (V) Conversions.convert(value, type);
    } catch (ArithmeticException | IllegalArgumentException | DateTimeException e) {
      // The cause is left out: its message may quote the value.
      throw new IllegalArgumentException(
          "Column %s holds a %s that does not fit %s"
              .formatted(column, value.getClass().getSimpleName(), type.getSimpleName()));
    }
  }

  /** Whether {@link #get(String, Class)} can turn values of one type into another. */
  public static boolean converts(Class<?> from, Class<?> to) {
    return Conversions.exists(from, to);
  }

  /** The values by column, in order. */
  public Map<String, @Nullable Object> toMap() {
    Map<String, @Nullable Object> map = new LinkedHashMap<>();
    for (int i = 0; i < values.length; i++) {
      map.put(columns.get(i), values[i]);
    }
    return map;
  }

  private int indexOf(String column) {
    int index = columns.indexOf(column);
    for (int i = 0; index < 0 && i < values.length; i++) {
      if (columns.get(i).equalsIgnoreCase(column)) {
        index = i;
      }
    }
    return index;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Row row
        && columns.equals(row.columns)
        && Arrays.deepEquals(values, row.values);
  }

  @Override
  public int hashCode() {
    return 31 * columns.hashCode() + Arrays.deepHashCode(values);
  }

  @Override
  public String toString() {
    return toMap().toString();
  }
}
