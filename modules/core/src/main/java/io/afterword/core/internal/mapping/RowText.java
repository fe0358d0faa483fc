package io.afterword.core.internal.mapping;

import io.afterword.Row;
import io.afterword.core.internal.util.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A row as text, with the Java type of each value. */
public final class RowText {
  private RowText() {}

  public static String write(Row row) {
    List<List<String>> columns = new ArrayList<>();
    for (String name : row.columns()) {
      Object value = row.get(name);
      columns.add(
          value == null
              ? List.of(name)
              : List.of(name, value.getClass().getSimpleName(), ScalarText.write(value)));
    }
    return Json.write(columns);
  }

  public static Row read(String text) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (List<String> column : Json.readNested(text)) {
      values.put(
          column.get(0),
          column.size() == 1
              ? null
              : ScalarText.read(ScalarText.named(column.get(1)), column.get(2)));
    }
    return Row.of(values);
  }
}
