package io.afterword.server;

import static java.util.stream.Collectors.joining;

import io.afterword.Row;
import io.afterword.core.spi.shared.Texts;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Results in aligned columns. Row values and error texts cannot steer the terminal. */
final class TextTable<T> {
  private static final Pattern CONTROL =
      Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u2069]");

  private final Map<String, Function<T, @Nullable Object>> columns = new LinkedHashMap<>();

  TextTable<T> column(String heading, Function<T, @Nullable Object> value) {
    columns.put(heading, value);
    return this;
  }

  /** One line an item, under headings. */
  String of(List<T> items, String ifEmpty) {
    if (items.isEmpty()) {
      return ifEmpty;
    }
    List<List<String>> lines = new ArrayList<>();
    lines.add(columns.keySet().stream().map(heading -> heading.toUpperCase(Locale.ROOT)).toList());
    for (T item : items) {
      lines.add(columns.values().stream().map(value -> cell(value.apply(item))).toList());
    }
    return aligned(lines);
  }

  /** One line a column. */
  String of(T item) {
    return aligned(
        columns.entrySet().stream()
            .map(column -> List.of(column.getKey() + ":", cell(column.getValue().apply(item))))
            .toList());
  }

  static String cell(@Nullable Object value) {
    if (value == null || "".equals(value)) {
      return "-";
    } else if (value instanceof Instant time) {
      return Times.show(time);
    } else if (value instanceof Duration span) {
      return Times.show(span);
    } else if (value instanceof Enum<?> constant) {
      return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    } else if (value instanceof Boolean flag) {
      return flag ? "yes" : "no";
    } else if (value instanceof Collection<?> items) {
      return cell(items.stream().map(TextTable::cell).collect(joining(", ")));
    } else if (value instanceof Map<?, ?> map) {
      return cell(
          map.entrySet().stream()
              .map(pair -> cell(pair.getKey()) + "=" + cell(pair.getValue()))
              .toList());
    } else if (value instanceof Row row) {
      return cell(row.columns().stream().map(name -> name + "=" + sql(row.get(name))).toList());
    }
    return CONTROL.matcher(value.toString()).replaceAll(" ");
  }

  static String sql(@Nullable Object value) {
    if (value instanceof float[] vector) {
      return sql(Arrays.toString(vector));
    }
    String text =
        value instanceof byte[] bytes
            ? "0x" + HexFormat.of().formatHex(bytes)
            : Objects.toString(value, "NULL");
    return Texts.cut(text, 200);
  }

  /** As in "1 change" and "2,000 changes". */
  static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  private static String aligned(List<List<String>> lines) {
    int[] widths = new int[lines.get(0).size()];
    for (List<String> line : lines) {
      Arrays.setAll(widths, i -> Math.max(widths[i], line.get(i).length()));
    }
    return lines.stream()
        .map(
            line ->
                IntStream.range(0, widths.length)
                    .mapToObj(i -> line.get(i) + " ".repeat(widths[i] - line.get(i).length()))
                    .collect(joining("  "))
                    .stripTrailing())
        .collect(joining(System.lineSeparator()));
  }
}
