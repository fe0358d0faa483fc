package io.afterword.core.internal.mariadb;

import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.dialect.TableScan;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.util.Json;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** Has the server make images and hashes, with the expressions that the hooks use. */
final class MariaDbScan extends TableScan {

  MariaDbScan(Definition definition) {
    super(definition);
  }

  @Override
  public Identity identify(Session session, RowKey given) throws SQLException {
    String row =
        key.stream()
            .map(column -> ColumnSql.spelledFromWire("?", column) + " AS " + column.sql())
            .collect(joining(", "));
    return session
        .query(
            "SELECT %s, %s FROM (SELECT %s) t"
                .formatted(ColumnSql.image("t", key), ColumnSql.keyHash("t", definition), row),
            result -> new Identity(new RowKey(Json.read(result.getBytes(1))), result.getLong(2)),
            given.parts().toArray())
        .get(0);
  }

  @Override
  protected String places() {
    return key.stream()
        .map(
            column ->
                sortsByNumber(column)
                    ? ROW + "." + column.sql() + " + 0"
                    : ColumnSql.wire(ROW, column))
        .collect(joining(", ", "JSON_ARRAY(", ")"));
  }

  @Override
  protected List<String> place(ResultSet row) throws SQLException {
    return List.copyOf(Json.read(row.getBytes(1)));
  }

  @Override
  protected String placeholder(Column column) {
    return sortsByNumber(column) ? "CAST(? AS UNSIGNED)" : ColumnSql.keyFromWire("?", column);
  }

  @Override
  protected Object parameter(Column column, String part) {
    return part;
  }

  @Override
  protected String captures(long maxSize) {
    SqlExpression orderBy = definition.orderBy();
    String size = ColumnSql.size(ROW, definition.captured());
    return "%s, %s, %s, IF(%s > %s, %s, %s)"
        .formatted(
            ColumnSql.keyHash(ROW, definition),
            orderBy == null ? "NULL" : ColumnSql.orderHash(ROW, definition, orderBy),
            size,
            size,
            maxSize,
            ColumnSql.image(ROW, key),
            ColumnSql.image(ROW, definition.captured()));
  }

  @Override
  protected Found found(Session session, ResultSet row, long maxSize) throws SQLException {
    long orderGroup = row.getLong(row.getObject(2) == null ? 1 : 2);
    return new Found(row.getLong(1), orderGroup, row.getLong(3), row.getBytes(4));
  }

  /** These sort by their members' numbers, but compare with text by their names. */
  private static boolean sortsByNumber(Column column) {
    return column.is(Column.Trait.LABELLED);
  }
}
