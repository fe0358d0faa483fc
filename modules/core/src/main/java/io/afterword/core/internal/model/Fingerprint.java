package io.afterword.core.internal.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Some columns' values in a short, comparable form: text and binary values appear as digests. */
public record Fingerprint(List<@Nullable String> parts) {

  public static Fingerprint of(Row row, List<Column> columns) {
    List<@Nullable String> parts = new ArrayList<>(columns.size());
    for (Column column : columns) {
      parts.add(part(column, row.get(column.name())));
    }
    return new Fingerprint(parts);
  }

  /** The inverse of {@link #stored}, for this many columns. */
  public static Fingerprint read(byte @Nullable [] stored, int columns) {
    return new Fingerprint(stored == null ? Collections.nCopies(columns, null) : Json.read(stored));
  }

  /** As JSON; null if every column is NULL. */
  public byte @Nullable [] stored() {
    return Collections.frequency(parts, null) == parts.size()
        ? null
        : Json.write(parts).getBytes(UTF_8);
  }

  public Fingerprint and(Fingerprint more) {
    List<@Nullable String> all = new ArrayList<>(parts);
    all.addAll(more.parts);
    return new Fingerprint(all);
  }

  /** From wire values, of which the database has already digested the bulky ones. */
  public static Fingerprint ofWire(List<@Nullable String> wire, List<Column> columns) {
    List<@Nullable String> parts = new ArrayList<>(columns.size());
    for (int i = 0; i < columns.size(); i++) {
      Kind kind = columns.get(i).kind();
      parts.add(kind.isBulky() ? wire.get(i) : Objects.toString(kind.decode(wire.get(i)), null));
    }
    return new Fingerprint(parts);
  }

  /**
   * This fingerprint of these columns, after a write-back. A value that is cut short is left out.
   */
  public Fingerprint with(Map<String, @Nullable String> excerpt, List<Column> columns) {
    List<@Nullable String> changed = new ArrayList<>(parts);
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      String wire = excerpt.get(column.name());
      if (wire == null ? excerpt.containsKey(column.name()) : !wire.endsWith(Texts.ELLIPSIS)) {
        changed.set(i, part(column, column.kind().decode(wire)));
      }
    }
    return new Fingerprint(changed);
  }

  private static @Nullable String part(Column column, @Nullable Object value) {
    if (value instanceof byte[] bytes) {
      return Hashes.sha256(bytes);
    } else if (value instanceof float[] vector) {
      return Hashes.sha256(Vectors.bytes(vector));
    } else if (value instanceof String text && column.kind() == Kind.TEXT) {
      return Hashes.sha256(text.getBytes(UTF_8));
    }
    return Objects.toString(value, null);
  }
}
