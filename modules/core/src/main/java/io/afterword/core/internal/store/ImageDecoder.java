package io.afterword.core.internal.store;

import io.afterword.Row;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.Layout;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.util.Json;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decodes images for one trigger's handler, under whichever layout they were captured with. */
public final class ImageDecoder {
  private final Definition definition;
  private final LayoutStore layouts;
  private final Layout current;
  private final long currentId;
  private final List<Column> inputs;
  private final List<Column> named;
  private final List<String> uncaptured;
  private final boolean typed;

  /** A typed handler's primitive fields need a number where an untyped one gets NULL. */
  public ImageDecoder(Definition definition, LayoutStore layouts, boolean typed) {
    this.definition = definition;
    this.layouts = layouts;
    this.typed = typed;
    this.current = definition.layout();
    this.currentId = current.id();
    this.inputs = definition.inputs();
    this.named =
        definition.captured().stream()
            .filter(column -> definition.declaration().captures(column.name()))
            .toList();
    this.uncaptured =
        definition.table().columns().stream()
            .filter(column -> !definition.captured().contains(column))
            .map(Column::name)
            .toList();
  }

  public static RowKey key(Layout layout, List<String> wire) {
    return new RowKey(List.copyOf(wire.subList(0, layout.keyCount())));
  }

  /** Whether the image holds the key in the place of the row. */
  public static boolean isCut(Layout layout, byte @Nullable [] image) {
    return image != null
        && layout.keyCount() < layout.names().size()
        && Json.hasAtMost(image, layout.keyCount());
  }

  /** Whether the change was captured with exactly the trigger's columns. */
  public boolean isCurrent(Captured change) {
    return change.layout() == currentId;
  }

  /**
   * The change's layout, which must have been loaded.
   *
   * @throws IllegalArgumentException if it is unknown, or has another key than the table has now
   */
  public Layout layout(Captured change) {
    if (isCurrent(change)) {
      return current;
    }
    Layout layout =
        layouts
            .cached(change.layout())
            .orElseThrow(
                () -> new IllegalArgumentException("its layout is not in afterword_layout"));
    if (!layout.keyNames().equals(current.keyNames())) {
      throw new IllegalArgumentException(
          "it was captured when the primary key was " + layout.keyNames());
    }
    return layout;
  }

  /**
   * The wire values of the image that the handler's row comes from.
   *
   * @throws IllegalArgumentException if it cannot be decoded
   */
  public List<String> wire(Captured change) {
    byte[] image = change.image();
    if (image == null) {
      throw new IllegalArgumentException(
          "not even its key could be captured; was the primary key of "
              + definition.table().name()
              + " altered?");
    }
    List<String> wire = Json.read(image);
    if (wire.size() < current.keyCount()
        || wire.size() > layout(change).names().size()
        || wire.subList(0, current.keyCount()).contains(null)) {
      throw new IllegalArgumentException("its image does not match its layout");
    }
    return wire;
  }

  /** One side of a change, from the values that its hook kept apart. */
  public @Nullable Row load(Session session, ValueStore values, Captured change, boolean old)
      throws SQLException {
    return values
        .read(session, definition.mailboxIds().trigger(), change, old, layout(change))
        .orElse(null);
  }

  public Row decode(RowKey key) {
    return current.decode(key.parts());
  }

  public Fingerprint fingerprint(Row row) {
    return Fingerprint.of(row, inputs);
  }

  /** The columns that the trigger names, and that were not captured. */
  public List<String> lacking(Predicate<String> isCaptured) {
    return named.stream().map(Column::name).filter(isCaptured.negate()).toList();
  }

  /**
   * A column that the trigger names, and that was not captured, reads as NULL. One that was
   * captured for another definition is left out.
   */
  public Row padded(Row row) {
    Map<String, @Nullable Object> values = row.toMap();
    values.keySet().removeAll(uncaptured);
    for (Column column : named) {
      if (!row.has(column.name())) {
        boolean primitive = typed && !column.is(Column.Trait.NULLABLE) && column.kind().isNumber();
        values.put(column.name(), primitive ? column.kind().decode("0") : null);
      }
    }
    return Row.of(values);
  }
}
