package io.afterword.core.internal.schema;

import static java.util.Objects.requireNonNull;

import io.afterword.core.spi.shared.Destination;
import java.util.List;

/** Offers a column's conversion to other modules. */
public record ColumnDestination(Column column) implements Destination {
  public static List<Destination> all(List<Column> columns) {
    return columns.stream().<Destination>map(ColumnDestination::new).toList();
  }

  @Override
  public String name() {
    return column.name();
  }

  @Override
  public String type() {
    return column.type();
  }

  @Override
  public Class<?> javaType() {
    return column.kind().javaType();
  }

  @Override
  public long length() {
    return column.length();
  }

  @Override
  public boolean isNullable() {
    return column.is(Column.Trait.NULLABLE);
  }

  @Override
  public boolean holdsAnyBytes() {
    return column.holdsAnyBytes();
  }

  @Override
  public boolean isInvisible() {
    return column.is(Column.Trait.INVISIBLE);
  }

  @Override
  public Object convert(Object value) {
    String wire = requireNonNull(WireValues.encode(column, value));
    return requireNonNull(
        switch (column.kind()) {
          // MariaDB would cut what is past microseconds too, but with a warning.
          case DATE, TIME, DATETIME -> wire.replaceFirst("(\\.\\d{6})\\d+", "$1");
          case FLOAT -> ColumnKind.DOUBLE.decode(wire);
          case VECTOR -> ColumnKind.BINARY.decode(wire);
          default -> column.kind().decode(wire);
        });
  }
}
