package io.afterword.core.internal.h2;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.dialect.TableScan;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.util.Json;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;

/** Reads whole rows, and makes their images and hashes in Java. */
final class H2Scan extends TableScan {

  H2Scan(Definition definition) {
    super(definition);
  }

  @Override
  public Identity identify(Session session, RowKey given) {
    RowKey spelled =
        new RowKey(
            IntStream.range(0, key.size())
                .mapToObj(
                    i -> H2Types.wire(key.get(i), parameter(key.get(i), given.parts().get(i))))
                .toList());
    return new Identity(
        spelled, new H2Images(session, definition).hash(Json.write(spelled.parts())));
  }

  @Override
  protected String places() {
    return ROW + ".*";
  }

  @Override
  protected List<String> place(ResultSet row) throws SQLException {
    return List.copyOf(H2Images.wires(row, key));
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
    return places();
  }

  @Override
  protected Found found(Session session, ResultSet row, long maxSize) throws SQLException {
    H2Images images = new H2Images(session, definition);
    return new Found(
        images.keyHash(row),
        images.orderGroup(row),
        images.whole(row).length,
        images.bounded(row, maxSize));
  }
}
