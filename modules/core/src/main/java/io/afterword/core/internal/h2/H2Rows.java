package io.afterword.core.internal.h2;

import static java.util.stream.Collectors.joining;

import io.afterword.Row;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.Table;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reaches rows one by one, which costs little in an embedded database. */
final class H2Rows implements TableRows {
  private final Definition definition;
  private final Table table;
  private final String byKey;

  H2Rows(Definition definition) {
    this.definition = definition;
    this.table = definition.table();
    this.byKey =
        table.key().stream()
            .map(column -> "t." + column.sql() + " = ?")
            .collect(joining(" AND ", " WHERE ", ""));
  }

  /** The named columns of the result's current row, with the types that {@link Row} lists. */
  static Row row(ResultSet result, List<Column> columns) throws SQLException {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (Column column : columns) {
      values.put(
          column.name(),
          result.getObject(result.findColumn(column.name()), column.kind().javaType()));
    }
    return Row.of(values);
  }

  @Override
  public Map<Integer, Fingerprint> fingerprints(
      Session session, List<RowKey> keys, List<Column> columns, boolean lock) throws SQLException {
    String sql =
        "SELECT * FROM " + table.sql() + " t" + byKey + (lock ? " FOR UPDATE SKIP LOCKED" : "");
    Map<Integer, Fingerprint> found = new HashMap<>();
    for (int i = 0; i < keys.size(); i++) {
      for (Row row :
          session.query(
              sql,
              result -> row(result, columns),
              decode(table.key(), keys.get(i).parts()).toArray())) {
        found.put(i, Fingerprint.of(row, columns));
      }
    }
    return found;
  }

  @Override
  public Optional<Row> read(Session session, RowKey key, @Nullable SqlExpression condition)
      throws SQLException {
    String sql =
        "SELECT * FROM "
            + table.sql()
            + " t"
            + byKey
            + (condition == null ? "" : " AND " + condition.render(table, "t", null));
    return session.first(
        sql,
        result -> row(result, definition.captured()),
        decode(table.key(), key.parts()).toArray());
  }

  @Override
  public void update(
      Session session, List<Column> columns, List<RowKey> keys, List<List<@Nullable String>> values)
      throws SQLException {
    String set = columns.stream().map(this::assignment).collect(joining(", "));
    List<List<@Nullable Object>> rows = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      List<@Nullable Object> row = decode(columns, values.get(i));
      row.addAll(decode(table.key(), keys.get(i).parts()));
      rows.add(row);
    }
    session.updateEach("UPDATE " + table.sql() + " t SET " + set + byKey, rows);
  }

  @Override
  public boolean matches(
      Session session,
      SqlExpression condition,
      RowKey key,
      @Nullable Row asNew,
      @Nullable Row asOld)
      throws SQLException {
    List<@Nullable Object> parameters = new ArrayList<>();
    String test =
        condition.render(
            reference -> {
              Column column = table.column(reference.column()).orElseThrow();
              Row side = reference.old() ? asOld : asNew;
              if (side != null && !side.has(column.name())) {
                parameters.addAll(decode(table.key(), key.parts()));
                return "(SELECT t.%s FROM %s t%s)".formatted(column.sql(), table.sql(), byKey);
              }
              parameters.add(side == null ? null : side.get(column.name()));
              return "CAST(? AS " + H2Write.type(column.kind()) + ")";
            });
    return session
        .query("SELECT " + test, result -> result.getBoolean(1), parameters.toArray())
        .get(0);
  }

  @Override
  public List<Integer> otherThanDefault(Session session, List<RowKey> keys, Column column)
      throws SQLException {
    List<String> defaults =
        session.query(
            "SELECT COALESCE(COLUMN_DEFAULT, 'NULL') FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_SCHEMA = CURRENT_SCHEMA AND UPPER(TABLE_NAME) = UPPER(?) AND UPPER(COLUMN_NAME) = UPPER(?)",
            row -> row.getString(1),
            table.name(),
            column.name());
    String sql =
        "SELECT COUNT(*) FROM %s t%s AND t.%s IS DISTINCT FROM (%s)"
            .formatted(table.sql(), byKey, column.sql(), defaults.get(0));
    List<Integer> found = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      if (session.number(sql, decode(table.key(), keys.get(i).parts()).toArray()) > 0) {
        found.add(i);
      }
    }
    return found;
  }

  /** H2's SET takes one variable only. */
  @Override
  public void declareAuthor(Session session, @Nullable Long keyHash, int depth)
      throws SQLException {
    session.execute(
        "SELECT @afterword_trigger := %s, @afterword_row := %s, @afterword_depth := %s"
            .formatted(definition.mailboxIds().trigger(), keyHash, depth));
  }

  private String assignment(Column column) {
    if (!definition.writes().contains(column)) {
      return "%1$s = %1$s + ?".formatted(column.sql());
    }
    return column.sql() + (column.type().equals("JSON") ? " = ? FORMAT JSON" : " = ?");
  }

  private static List<@Nullable Object> decode(List<Column> columns, List<@Nullable String> wire) {
    List<@Nullable Object> values = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      values.add(columns.get(i).kind().decode(wire.get(i)));
    }
    return values;
  }
}
