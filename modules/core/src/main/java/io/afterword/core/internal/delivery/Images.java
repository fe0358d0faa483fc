package io.afterword.core.internal.delivery;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.Layout;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.LayoutStore;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.ValueStore;
import io.afterword.core.internal.util.Json;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decodes a trigger's images, under whichever layout they were captured with. */
public final class Images {
  private final Definition definition;
  private final LayoutStore layouts;
  private final Layout current;
  private final long currentId;
  private final List<Column> inputs;
  private final List<Column> named;
  private final List<String> uncaptured;
  private final boolean typed;

  /** A typed handler's primitive fields need a number where an untyped one gets NULL. */
  public Images(Definition definition, LayoutStore layouts, boolean typed) {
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
    this.typed = typed;
    this.definition = definition;
    this.layouts = layouts;
    this.current = definition.layout();
    this.currentId = current.id();
  }

  /** The change as a row of the waiting table. A result too large to store is computed again. */
  public Parked parked(Delivery delivery, Parked.State state) {
    return new Parked(
        delivery.owner.mailboxId(),
        delivery.seq,
        state,
        delivery.dueAt,
        delivery.priority,
        keyOrUnknown(delivery).text(),
        delivery.event,
        delivery.arrivedAt,
        delivery.burstAt,
        delivery.attempts,
        delivery.deferrals,
        delivery.revival,
        delivery.summary,
        canPark(delivery) ? delivery.result : null,
        delivery.change);
  }

  /** The columns that go with a transaction are never written without it. */
  static boolean canPark(Delivery delivery) {
    return delivery.result != null
        && !delivery.hadWork
        && delivery.result.weight() <= Definition.MAX_IMAGE_BYTES;
  }

  /**
   * Sets the delivery's key, and whether its values are elsewhere or missing.
   *
   * @throws IllegalArgumentException if the image cannot be decoded
   */
  public void open(Delivery delivery) {
    Captured change = delivery.change;
    Layout layout = layout(change);
    List<String> wire = wire(change);
    delivery.key = new RowKey(List.copyOf(wire.subList(0, layout.keyCount())));
    delivery.needsLoading =
        change.isForCurrentRow()
            || wire.size() < layout.names().size()
            || isCut(change.imageBefore(), layout);
    delivery.lacking =
        change.layout() == currentId || change.isForCurrentRow()
            ? List.of()
            : lacking(column -> layout.names().stream().anyMatch(column::equalsIgnoreCase));
  }

  /**
   * Reads the values that the hook kept apart. False if the row has none there, nor in its image.
   *
   * @throws IllegalArgumentException if they cannot be decoded
   */
  public boolean load(Session session, ValueStore values, Delivery delivery) throws SQLException {
    Captured change = delivery.change;
    Layout layout = layout(change);
    int trigger = definition.mailboxIds().trigger();
    if (isCut(change.imageBefore(), layout)) {
      try {
        delivery.loadedBefore = values.read(session, trigger, change, true, layout).orElse(null);
      } catch (IllegalArgumentException invalidText) {
        delivery.loadedBefore = null; // The update that corrects such text must get through.
      }
    }
    if (change.isForCurrentRow() || change.isScanned()) {
      return false;
    } else if (!isCut(change.image(), layout)) {
      return true;
    }
    delivery.loaded =
        values
            .read(session, trigger, change, change.operation() == Operation.DELETE, layout)
            .orElse(null);
    return delivery.loaded != null;
  }

  /** Sets what the handler is to see, unless that has yet to be loaded or cannot be decoded. */
  public void fingerprint(Delivery delivery) {
    try {
      if (delivery.loaded != null || !isCut(delivery.change.image(), layout(delivery.change))) {
        fingerprint(delivery, row(delivery));
      }
    } catch (RuntimeException undecodable) {
      delivery.seen = null; // Its call will report it.
    }
  }

  public void fingerprint(Delivery delivery, Row row) {
    delivery.seen = Fingerprint.of(row, inputs);
  }

  public Row key(Delivery delivery) {
    Ruling ruling = delivery.ruling;
    return current.decode((ruling == null ? delivery.key : ruling.key()).parts());
  }

  /** The row for the handler, with the values that the change had. */
  Row row(Delivery delivery) {
    Row row = asCaptured(delivery);
    if (delivery.loaded == null
        && delivery.change.layout() == currentId
        && !delivery.needsLoading) {
      return row;
    }
    delivery.lacking = lacking(row::has);
    return hasValues(delivery) ? padded(row) : row;
  }

  /** The same with the columns of the hook that captured it. */
  Row asCaptured(Delivery delivery) {
    Row loaded = delivery.loaded;
    return loaded == null ? layout(delivery.change).decode(wire(delivery.change)) : loaded;
  }

  /** False for a row that release 0.1 captured by its key alone, and that cannot be read. */
  boolean hasValues(Delivery delivery) {
    return !delivery.needsLoading
        || delivery.loaded != null
        || !isCut(delivery.change.image(), layout(delivery.change));
  }

  /** The row before an update, if it was captured. */
  @Nullable Row before(Delivery delivery) {
    Row before = capturedBefore(delivery);
    return before == null || (delivery.change.layout() == currentId && !delivery.needsLoading)
        ? before
        : padded(before);
  }

  /** The same with the hook's columns, or with none if they are lost. Null for no update. */
  @Nullable Row beforeAsCaptured(Delivery delivery) {
    Row before = capturedBefore(delivery);
    return before == null && delivery.change.imageBefore() != null ? Row.of(Map.of()) : before;
  }

  private @Nullable Row capturedBefore(Delivery delivery) {
    byte[] image = delivery.change.imageBefore();
    Layout layout = layout(delivery.change);
    if (image == null) {
      return null;
    } else if (delivery.needsLoading && isCut(image, layout)) {
      return delivery.loadedBefore;
    }
    try {
      return layout.decode(Json.read(image));
    } catch (IllegalArgumentException invalidText) {
      return null; // The update that corrects such text must get through.
    }
  }

  private List<String> lacking(Predicate<String> isCaptured) {
    return named.stream().map(Column::name).filter(isCaptured.negate()).toList();
  }

  /**
   * A column that the trigger names, and that was not captured, reads as NULL. One that was
   * captured for another definition is left out.
   */
  private Row padded(Row row) {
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

  /** Whether the image holds the key in the place of the row. */
  private static boolean isCut(byte @Nullable [] image, Layout layout) {
    return image != null
        && layout.keyCount() < layout.names().size()
        && Json.hasAtMost(image, layout.keyCount());
  }

  private RowKey keyOrUnknown(Delivery delivery) {
    try {
      if (delivery.key.parts().isEmpty()) {
        open(delivery);
      }
      return delivery.key;
    } catch (IllegalArgumentException undecodable) {
      return RowKey.UNKNOWN;
    }
  }

  private Layout layout(Captured change) {
    if (change.layout() == currentId) {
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

  private List<String> wire(Captured change) {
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
}
