package io.afterword.core.internal.delivery;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.Layout;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.ImageDecoder;
import io.afterword.core.internal.store.ValueStore;
import io.afterword.core.internal.util.Json;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The key and the values of one change, from its images or from wherever else they are. */
public final class ChangeValues {
  private enum Place {
    IMAGE,
    /** Kept apart by the hook, or in the row itself. */
    ELSEWHERE,
    /** Elsewhere, and looked for. */
    LOADED
  }

  private static final int KEPT_PARSED_BYTES = 256;

  private final ImageDecoder images;
  private final Captured change;
  private final Layout layout;
  private final RowKey key;

  /** The image as it was parsed for its key, until a call has had it. */
  private @Nullable List<String> unused;

  private Place place;
  private List<String> lacking;
  private @Nullable Row loaded;
  private @Nullable Row loadedBefore;
  private boolean isLater;
  private @Nullable Fingerprint seen;

  /** Throws {@link IllegalArgumentException} if the image cannot be decoded. */
  public ChangeValues(ImageDecoder images, Captured change) {
    this.images = images;
    this.change = change;
    this.layout = images.layout(change);
    List<String> wire = images.wire(change);
    this.unused = change.weight() <= KEPT_PARSED_BYTES ? wire : null;
    this.key = ImageDecoder.key(layout, wire);
    boolean isPartial = wire.size() < layout.names().size() || isCut(change.imageBefore());
    this.place = change.isForCurrentRow() || isPartial ? Place.ELSEWHERE : Place.IMAGE;
    this.lacking =
        images.isCurrent(change) || change.isForCurrentRow()
            ? List.of()
            : images.lacking(column -> layout.names().stream().anyMatch(column::equalsIgnoreCase));
  }

  public RowKey key() {
    return key;
  }

  /** The columns that the trigger names, and that were not captured. */
  public List<String> lacking() {
    return lacking;
  }

  /** The trigger's inputs as the handler gets them; null while they are not known. */
  public @Nullable Fingerprint seen() {
    return seen;
  }

  public boolean needsLoading() {
    return place != Place.IMAGE;
  }

  /**
   * Reads the values that the hook kept apart. False if the row has none there, nor in its image.
   *
   * @throws IllegalArgumentException if they cannot be decoded
   */
  public boolean load(Session session, ValueStore values) throws SQLException {
    if (isCut(change.imageBefore())) {
      try {
        loadedBefore = images.load(session, values, change, true);
      } catch (IllegalArgumentException invalidText) {
        loadedBefore = null; // The update that corrects such text must get through.
      }
    }
    if (change.isForCurrentRow() || change.isScanned()) {
      return false;
    } else if (!isCut(change.image())) {
      return true;
    }
    loaded = images.load(session, values, change, change.operation() == Operation.DELETE);
    return loaded != null;
  }

  /** Works out {@link #seen}, unless the values have yet to be loaded or cannot be decoded. */
  public void fingerprint() {
    try {
      if (hasRow()) {
        fingerprint(row());
      }
    } catch (RuntimeException undecodable) {
      seen = null; // Its call will report it.
    }
  }

  void fingerprint(Row row) {
    seen = images.fingerprint(row);
  }

  /** Takes the row as it is now in the place of what was captured. */
  void useCurrent(@Nullable Row row) {
    loaded = row;
    isLater = !change.isForCurrentRow() && !change.isScanned();
  }

  @Nullable Row loaded() {
    return loaded;
  }

  boolean isLoaded() {
    return place == Place.LOADED;
  }

  boolean areAwaited() {
    return place == Place.ELSEWHERE;
  }

  void markLoaded() {
    place = Place.LOADED;
  }

  /** Lets go of what was loaded. */
  void unload() {
    place = needsLoading() ? Place.ELSEWHERE : Place.IMAGE;
    loaded = null;
    loadedBefore = null;
  }

  /** The row for the handler, with the values that the change had. */
  Row row() {
    Row row = asCaptured();
    if (isPlain()) {
      return row;
    }
    lacking = images.lacking(row::has);
    return hasRow() ? images.padded(row) : row;
  }

  /** The same with the columns of the hook that captured it. */
  Row asCaptured() {
    Row row = loaded;
    List<String> wire = unused;
    unused = null;
    return row == null ? layout.decode(wire == null ? images.wire(change) : wire) : row;
  }

  /** False for a row that release 0.1 captured by its key alone, and that cannot be read. */
  boolean hasRow() {
    return !needsLoading() || loaded != null || !isCut(change.image());
  }

  /** Whether {@link #row} was all that the change had, and no later. */
  boolean isExact() {
    return hasRow() && lacking.isEmpty() && !isLater;
  }

  /** The row before an update, if it was captured. */
  @Nullable Row before() {
    Row before = capturedBefore();
    return before == null || isPlain() ? before : images.padded(before);
  }

  /** The same with the hook's columns, or with none if they are lost. Null for no update. */
  @Nullable Row beforeAsCaptured() {
    Row before = capturedBefore();
    return before == null && change.imageBefore() != null ? Row.of(Map.of()) : before;
  }

  private @Nullable Row capturedBefore() {
    byte[] image = change.imageBefore();
    if (image == null) {
      return null;
    } else if (needsLoading() && isCut(image)) {
      return loadedBefore;
    }
    try {
      return layout.decode(Json.read(image));
    } catch (IllegalArgumentException invalidText) {
      return null; // The update that corrects such text must get through.
    }
  }

  private boolean isPlain() {
    return images.isCurrent(change) && !needsLoading();
  }

  private boolean isCut(byte @Nullable [] image) {
    return ImageDecoder.isCut(layout, image);
  }
}
