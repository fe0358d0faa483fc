package io.afterword.core.internal.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.util.Json;
import io.afterword.core.spi.shared.Texts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A column update, in a form that can wait in the database and be applied without another call.
 *
 * @param seen the trigger's inputs as the handler saw them; null in a result stored in format 1
 */
public record Result(
    List<String> columns,
    List<@Nullable String> values,
    @Nullable Fingerprint seen,
    @Nullable String summary) {
  private static final int EXCERPT_COLUMNS = 50;
  private static final int EXCERPT_CHARS = 100;

  /** Reads an {@link #excerpt}; null stands for none. */
  public static Map<String, @Nullable String> parseExcerpt(@Nullable String json) {
    Map<String, @Nullable String> written = new LinkedHashMap<>();
    List<@Nullable String> items = json == null ? List.of() : Json.read(json.getBytes(UTF_8));
    for (int i = 0; i < items.size(); i += 2) {
      written.put(items.get(i), items.get(i + 1));
    }
    return Collections.unmodifiableMap(written);
  }

  public static Result parse(String json) {
    List<List<String>> parts = Json.readNested(json);
    return new Result(
        parts.get(0),
        parts.get(1),
        parts.size() > 4 ? new Fingerprint(parts.get(4), parts.get(2)) : null,
        parts.get(3).get(0));
  }

  public String toJson() {
    List<@Nullable String> line = Collections.singletonList(summary);
    return Json.write(
        seen == null
            ? List.of(columns, values, List.of(), line)
            : List.of(columns, values, seen.parts(), line, seen.names()));
  }

  /** The same, for only those columns that pass the filter. */
  public Result only(Predicate<String> filter) {
    Result kept = new Result(new ArrayList<>(), new ArrayList<>(), seen, summary);
    for (int i = 0; i < columns.size(); i++) {
      if (filter.test(columns.get(i))) {
        kept.columns.add(columns.get(i));
        kept.values.add(values.get(i));
      }
    }
    return kept;
  }

  /** What the run keeps: the first columns, each followed by the start of its value. */
  public String excerpt() {
    List<@Nullable String> items = new ArrayList<>();
    for (int i = 0; i < Math.min(EXCERPT_COLUMNS, columns.size()); i++) {
      String value = values.get(i);
      items.add(columns.get(i));
      items.add(value == null ? null : Texts.cut(value, EXCERPT_CHARS));
    }
    return Json.write(items);
  }

  /** The number of characters in the values. */
  public long weight() {
    long weight = 0;
    for (String value : values) {
      weight += value == null ? 0 : value.length();
    }
    return weight;
  }
}
