package io.afterword.core.internal.jdbc;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Joins the repeated parts of a statement. */
public final class SqlText {
  private SqlText() {}

  public static <T> String commas(List<T> items, Function<T, String> sql) {
    return items.stream().map(sql).collect(joining(", "));
  }

  /** The condition that holds if each item's does. */
  public static <T> String allOf(List<T> items, Function<T, String> condition) {
    return items.stream().map(condition).collect(joining(" AND "));
  }

  /** An item for each number from 0, separated by commas. */
  public static String numbered(int count, IntFunction<String> sql) {
    return IntStream.range(0, count).mapToObj(sql).collect(joining(", "));
  }

  public static List<Integer> indexes(List<?> items) {
    return IntStream.range(0, items.size()).boxed().toList();
  }
}
