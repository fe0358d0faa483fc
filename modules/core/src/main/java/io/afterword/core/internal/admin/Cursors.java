package io.afterword.core.internal.admin;

import static java.util.stream.Collectors.joining;

import io.afterword.core.operations.Page;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A page's cursor is a fixed number of numbers, as text. */
final class Cursors {
  private Cursors() {}

  static String write(long... numbers) {
    return Arrays.stream(numbers).mapToObj(String::valueOf).collect(joining("_"));
  }

  /** No cursor reads as {@code start} throughout. */
  static long[] read(@Nullable String cursor, int count, long start) {
    if (cursor == null || cursor.isEmpty()) {
      return LongStream.generate(() -> start).limit(count).toArray();
    }
    String[] parts = cursor.split("_", count + 1);
    if (parts.length != count || !Arrays.stream(parts).allMatch(p -> p.matches("-?\\d{1,19}"))) {
      throw new IllegalArgumentException("Expected the cursor of an earlier page of this list");
    }
    return Arrays.stream(parts).mapToLong(Long::parseLong).toArray();
  }

  static void checkPageSize(int size) {
    if (size < 1 || size > Page.MAX_SIZE) {
      throw new IllegalArgumentException(
          "Expected a page size from 1 to " + Page.MAX_SIZE + ", found " + size);
    }
  }
}
