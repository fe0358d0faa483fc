package io.afterword.core.internal.delivery;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Captured.Remark;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Json;
import io.afterword.core.internal.model.Layout;
import io.afterword.core.internal.model.Result;
import io.afterword.core.internal.model.RowKey;
import io.afterword.core.internal.store.LayoutStore;
import io.afterword.core.internal.store.Parked;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Decodes a trigger's images, under whichever layout they were captured with. */
public final class Images {
  private final Definition definition;
  private final LayoutStore layouts;
  private final Layout current;
  private final long currentId;

  public Images(Definition definition, LayoutStore layouts) {
    this.definition = definition;
    this.layouts = layouts;
    this.current = definition.layout();
    this.currentId = current.id();
  }

  /** The change as a row of the waiting table. A result too large to store is computed again. */
  public Parked parked(Delivery delivery, Parked.State state) {
    Result result = delivery.result;
    return new Parked(
        delivery.owner.lane(),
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
        delivery.revived,
        delivery.summary,
        result != null && canPark(result) ? result : null,
        delivery.change);
  }

  static boolean canPark(Result result) {
    return result.weight() <= Definition.MAX_IMAGE_BYTES;
  }

  long currentLayout() {
    return currentId;
  }

  /**
   * Sets the delivery's key, and whether values must be read from the table.
   *
   * @throws IllegalArgumentException if the image cannot be decoded
   */
  void open(Delivery delivery) {
    Layout layout = layout(delivery.change);
    List<String> wire = wire(delivery.change);
    delivery.key = new RowKey(List.copyOf(wire.subList(0, layout.keyCount())));
    boolean whole =
        wire.size() == layout.names().size()
            && (delivery.change.layout() == currentId
                || layout.names().containsAll(current.names()));
    delivery.incomplete =
        delivery.change.operation() != Operation.DELETE
            && (!whole || delivery.change.remark() == Remark.RECHECK);
  }

  Row key(Delivery delivery) {
    return current.decode(delivery.target().key().parts());
  }

  /** The row for the handler: what was captured, and what had to be read. */
  Row row(Delivery delivery) {
    Row captured = layout(delivery.change).decode(wire(delivery.change));
    Row loaded = delivery.loaded;
    if (loaded == null) {
      return captured;
    }
    Map<String, @Nullable Object> values = loaded.toMap();
    values.replaceAll((column, value) -> captured.has(column) ? captured.get(column) : value);
    return Row.of(values);
  }

  /** The row before an update, if all of it was captured. */
  @Nullable Row before(Delivery delivery) {
    byte[] image = delivery.change.imageBefore();
    if (image == null) {
      return null;
    }
    try {
      Row before = layout(delivery.change).decode(Json.read(image));
      return isWhole(before) ? before : null;
    } catch (IllegalArgumentException invalidText) {
      return null; // The update that corrects such text must get through.
    }
  }

  boolean isWhole(Row row) {
    return row.columns().equals(current.names()) || current.names().stream().allMatch(row::has);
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
