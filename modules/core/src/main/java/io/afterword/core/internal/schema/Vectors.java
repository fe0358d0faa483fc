package io.afterword.core.internal.schema;

import static java.util.Objects.requireNonNull;

import io.afterword.Row;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A VECTOR is stored as its floats, four little-endian bytes each. */
public final class Vectors {
  private Vectors() {}

  public static float[] floats(byte[] bytes) {
    return convert(bytes, float[].class);
  }

  public static byte[] bytes(float[] floats) {
    return convert(floats, byte[].class);
  }

  /** The bytes to store for an array, a list, a JSON array, or such bytes themselves. */
  static byte[] encode(Column column, Object value) {
    float[] floats = read(value);
    if (!column.type().endsWith("(" + floats.length + ")")) {
      throw new Unfit("it has " + floats.length + " numbers");
    } else if (!IntStream.range(0, floats.length).allMatch(i -> Float.isFinite(floats[i]))) {
      throw new Unfit("one of its numbers is not finite");
    }
    return bytes(floats);
  }

  private static float[] read(Object value) {
    if (value instanceof float[] floats) {
      return floats;
    } else if (value instanceof byte[] bytes && bytes.length % Float.BYTES == 0) {
      return floats(bytes);
    } else if (value instanceof double[] doubles) {
      return nearest(Arrays.stream(doubles).boxed().toList());
    } else if (value instanceof List<?> numbers) {
      return nearest(numbers);
    }
    String json = value.toString().strip();
    if (!(value instanceof String && json.startsWith("[") && json.endsWith("]"))) {
      throw new Unfit("give it as a float[] or a JSON array of numbers");
    }
    String items = json.substring(1, json.length() - 1);
    return nearest(items.isBlank() ? List.of() : List.of(items.split(",", -1)));
  }

  private static <T> T convert(Object vector, Class<T> type) {
    return requireNonNull(Row.of(Map.of("vector", vector)).get("vector", type));
  }

  private static float[] nearest(List<?> numbers) {
    float[] floats = new float[numbers.size()];
    int next = 0;
    for (Object number : numbers) {
      floats[next++] = WireValues.nearestFloat(String.valueOf(number));
    }
    return floats;
  }
}
