package io.afterword.core.internal.h2;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.afterword.Row;
import io.afterword.core.internal.dialect.TableScan;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.WireValues;
import io.afterword.core.internal.util.Hashes;
import io.afterword.core.internal.util.Json;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes images and hashes in Java, as {@link H2Write} does. */
final class H2Scan extends TableScan {

  H2Scan(Definition definition) {
    super(definition);
  }

  @Override
  public Identity identify(Session session, RowKey given) {
    RowKey spelled =
        new RowKey(
            IntStream.range(0, key.size())
                .mapToObj(i -> wire(key.get(i), parameter(key.get(i), given.parts().get(i))))
                .toList());
    return new Identity(spelled, hash(Json.write(spelled.parts())));
  }

  @Override
  protected String places() {
    return ROW + ".*";
  }

  @Override
  protected List<String> place(ResultSet row) throws SQLException {
    return List.copyOf(wires(row, key));
  }

  @Override
  protected String placeholder(Column column) {
    return "?";
  }

  @Override
  protected Object parameter(Column column, String part) {
    return requireNonNull(column.kind().decode(part));
  }

  @Override
  protected String captures(long maxSize) {
    SqlExpression orderBy = definition.orderBy();
    return (orderBy == null ? "NULL" : orderBy.render(definition.table(), ROW, ROW))
        + " AS afterword_line, "
        + places();
  }

  @Override
  protected Found found(ResultSet row, long maxSize) throws SQLException {
    String keyImage = Json.write(place(row));
    byte[] whole = Json.write(wires(row, definition.captured())).getBytes(UTF_8);
    return new Found(
        hash(keyImage),
        hash(requireNonNullElse(row.getString(1), keyImage)),
        whole.length,
        whole.length > maxSize ? keyImage.getBytes(UTF_8) : whole);
  }

  private long hash(String text) {
    return Hashes.of(definition.mailboxIds().trigger() + "," + text);
  }

  private static List<@Nullable String> wires(ResultSet result, List<Column> columns)
      throws SQLException {
    Row row = H2Rows.row(result, columns);
    return columns.stream().map(column -> wire(column, row.get(column.name()))).toList();
  }

  private static @Nullable String wire(Column column, @Nullable Object value) {
    return switch (column.kind()) {
      case BINARY, BOOLEAN, TIMESTAMP -> WireValues.encode(column, value);
      default -> Objects.toString(value, null);
    };
  }
}
