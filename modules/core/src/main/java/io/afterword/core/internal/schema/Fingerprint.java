package io.afterword.core.internal.schema;

import io.afterword.Row;
import io.afterword.core.internal.util.Hashes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Some columns' values in a short, comparable form: text and binary values appear as digests. */
public record Fingerprint(List<String> names, List<@Nullable String> parts) {

  /** Of those of the columns that the row has. */
  public static Fingerprint of(Row row, List<Column> columns) {
    List<String> names = new ArrayList<>(columns.size());
    List<@Nullable String> parts = new ArrayList<>(columns.size());
    for (Column column : columns) {
      if (row.has(column.name())) {
        names.add(column.name());
        parts.add(part(column, row.get(column.name())));
      }
    }
    return new Fingerprint(names, parts);
  }

  /** From a result's wire values, of which the database has already digested the bulky ones. */
  public static Fingerprint read(ResultSet row, int first, List<Column> columns)
      throws SQLException {
    List<String> names = new ArrayList<>(columns.size());
    List<@Nullable String> parts = new ArrayList<>(columns.size());
    for (Column column : columns) {
      String wire = row.getString(first + names.size());
      names.add(column.name());
      parts.add(
          column.kind().isBulky() ? wire : Objects.toString(column.kind().decode(wire), null));
    }
    return new Fingerprint(names, parts);
  }

  public boolean has(String column) {
    return names.contains(column);
  }

  /** Null for NULL, and for a column that it lacks. */
  public @Nullable String part(String column) {
    int index = names.indexOf(column);
    return index < 0 ? null : parts.get(index);
  }

  private static @Nullable String part(Column column, @Nullable Object value) {
    if (value instanceof byte[] bytes) {
      return Hashes.sha256(bytes);
    } else if (value instanceof float[] vector) {
      return Hashes.sha256(Vectors.bytes(vector));
    } else if (value != null && column.kind() == ColumnKind.TEXT) {
      return Hashes.sha256(value.toString());
    }
    return Objects.toString(value, null);
  }

  /** Whether its first columns are the other's, with the same values. */
  public boolean startsWith(Fingerprint other) {
    int count = other.names.size();
    return count <= names.size()
        && names.subList(0, count).equals(other.names)
        && parts.subList(0, count).equals(other.parts);
  }
}
