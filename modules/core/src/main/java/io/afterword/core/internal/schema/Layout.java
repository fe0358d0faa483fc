package io.afterword.core.internal.schema;

import io.afterword.Row;
import io.afterword.core.internal.util.Hashes;
import io.afterword.core.internal.util.InvalidText;
import io.afterword.core.internal.util.Json;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The columns of an image, key first. An image is a JSON array of their wire values, or of the
 * key's alone. Layouts are stored under an id derived from their content, so that images outlive
 * changes to the schema and printed DDL means the same in every database.
 *
 * @param firing null in a layout of release 0.1
 */
public record Layout(
    List<String> names, List<ColumnKind> kinds, int keyCount, @Nullable Firing firing) {
  /** By what rule the hooks that write this layout pick and order their changes. */
  public record Firing(String when, String orderBy, List<String> watch) {}

  public static Layout parse(String json) {
    List<List<String>> parts = Json.readNested(json);
    return new Layout(
        List.copyOf(parts.get(0)),
        parts.get(1).stream().map(ColumnKind::valueOf).toList(),
        Integer.parseInt(parts.get(2).get(0)),
        parts.size() > 3
            ? new Firing(parts.get(3).get(0), parts.get(3).get(1), parts.get(4))
            : null);
  }

  public String toJson() {
    List<List<?>> parts = new ArrayList<>(List.of(names, kinds, List.of(keyCount)));
    if (firing != null) {
      parts.add(List.of(firing.when(), firing.orderBy()));
      parts.add(firing.watch());
    }
    return Json.write(parts);
  }

  public long id() {
    return Hashes.of(toJson());
  }

  public List<String> keyNames() {
    return names.subList(0, keyCount);
  }

  /** Decodes an image, or its first part. */
  public Row decode(List<@Nullable String> wire) {
    List<@Nullable Object> values = new ArrayList<>(wire.size());
    for (int i = 0; i < wire.size(); i++) {
      Object value = kinds.get(i).decode(wire.get(i));
      values.add(value instanceof String text ? InvalidText.refuse(names.get(i), text) : value);
    }
    return Row.of(wire.size() == names.size() ? names : names.subList(0, wire.size()), values);
  }
}
