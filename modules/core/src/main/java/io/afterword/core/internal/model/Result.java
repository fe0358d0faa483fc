package io.afterword.core.internal.model;

import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column update, in a form that can wait in the database and be applied without another call.
 *
 * @param seen the watched columns as the handler saw them
 */
public record Result(
    List<String> columns,
    List<@Nullable String> values,
    Fingerprint seen,
    @Nullable String summary) {

  public static Result parse(String json) {
    List<List<String>> parts = Json.readNested(json);
    return new Result(
        parts.get(0), parts.get(1), new Fingerprint(parts.get(2)), parts.get(3).get(0));
  }

  public String toJson() {
    return Json.write(List.of(columns, values, seen.parts(), Collections.singletonList(summary)));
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
