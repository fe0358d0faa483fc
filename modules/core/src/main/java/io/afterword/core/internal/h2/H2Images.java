package io.afterword.core.internal.h2;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.afterword.Row;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.util.Hashes;
import io.afterword.core.internal.util.Json;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Makes the images and hashes of a result's current row, for hooks and scans alike. */
record H2Images(Session session, Definition definition) {
  /** With the types that {@link Row} lists. */
  static Row values(ResultSet row, List<Column> columns) throws SQLException {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (Column column : columns) {
      values.put(column.name(), value(row, column));
    }
    return Row.of(values);
  }

  static List<@Nullable String> wires(ResultSet row, List<Column> columns) throws SQLException {
    Row values = values(row, columns);
    return columns.stream().map(column -> H2Types.wire(column, values.get(column.name()))).toList();
  }

  byte[] whole(ResultSet row) throws SQLException {
    return Json.write(wires(row, definition.captured())).getBytes(UTF_8);
  }

  byte[] key(ResultSet row) throws SQLException {
    return Json.write(wires(row, definition.table().key())).getBytes(UTF_8);
  }

  /** The whole image, or the key's if that is too large. */
  byte[] bounded(ResultSet row, long maxSize) throws SQLException {
    byte[] whole = whole(row);
    return whole.length > maxSize ? key(row) : whole;
  }

  long keyHash(ResultSet row) throws SQLException {
    return hash(new String(key(row), UTF_8));
  }

  long orderGroup(ResultSet row) throws SQLException {
    long keyHash = keyHash(row);
    SqlExpression orderBy = definition.orderBy();
    try {
      return orderBy == null
          ? keyHash
          : evaluate(orderBy, row, row, String.class).map(this::hash).orElse(keyHash);
    } catch (SQLException e) {
      return keyHash;
    }
  }

  long hash(String text) {
    return Hashes.of(definition.mailboxIds().trigger() + "," + text);
  }

  <T> Optional<T> evaluate(
      SqlExpression expression, @Nullable ResultSet asNew, @Nullable ResultSet asOld, Class<T> type)
      throws SQLException {
    List<@Nullable Object> parameters = new ArrayList<>();
    for (SqlExpression.Reference reference : expression.references()) {
      ResultSet side = reference.old() ? asOld : asNew;
      parameters.add(side == null ? null : value(side, reference.in(definition.table())));
    }
    String sql =
        expression.render(reference -> H2Types.parameter(reference.in(definition.table())));
    return session.one(
        "SELECT " + sql, row -> Optional.ofNullable(row.getObject(1, type)), parameters.toArray());
  }

  private static @Nullable Object value(ResultSet row, Column column) throws SQLException {
    return row.getObject(row.findColumn(column.name()), column.kind().javaType());
  }
}
