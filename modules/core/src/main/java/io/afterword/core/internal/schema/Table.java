package io.afterword.core.internal.schema;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A user's table as it is now.
 *
 * @param sql the quoted name
 * @param engine null for a view
 * @param cascades the foreign keys that can change this table's rows without firing its triggers,
 *     also through other tables
 */
public record Table(
    String name,
    String sql,
    @Nullable String engine,
    boolean partitioned,
    List<Column> columns,
    List<Column> key,
    List<ForeignKey> cascades) {
  public Optional<Column> column(String name) {
    return columns.stream().filter(column -> column.name().equalsIgnoreCase(name)).findFirst();
  }

  public Table withKey(List<Column> key) {
    return new Table(name, sql, engine, partitioned, columns, key, cascades);
  }

  /** Its name, and those of the tables whose changes can cascade to it. */
  public Stream<String> andParents() {
    return Stream.concat(Stream.of(name), cascades.stream().map(ForeignKey::parent));
  }

  public List<Column> columns(Column.Trait trait) {
    return columns.stream().filter(column -> column.is(trait)).toList();
  }

  public List<String> columnNames() {
    return columns.stream().map(Column::name).toList();
  }
}
