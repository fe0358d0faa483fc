package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.jdbc.SqlText.allOf;
import static io.afterword.core.internal.jdbc.SqlText.commas;
import static io.afterword.core.internal.jdbc.SqlText.indexes;
import static io.afterword.core.internal.jdbc.SqlText.numbered;
import static io.afterword.core.internal.schema.Column.Trait.LABELLED;
import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.WireValues;
import io.afterword.core.internal.util.Json;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reaches many rows with one statement, by joining the table to a JSON array of keys. The server
 * makes images and hashes, with the expressions that the hooks use.
 */
final class MariaDbRows extends TableRows {
  /** With escapes, this many characters still fit the smallest packet that start-up accepts. */
  private static final int MAX_JSON_CHARS = 400_000;

  private static final Set<Integer> NO_DEFAULT = Set.of(1364);

  MariaDbRows(Definition definition) {
    super(definition);
  }

  @Override
  public Map<Integer, Fingerprint> fingerprints(
      Session session, List<RowKey> keys, List<Column> columns, boolean lock) throws SQLException {
    String digests =
        columns.stream().map(column -> ", " + ColumnSql.digest("t", column)).collect(joining());
    String select = "SELECT x.n" + digests + " FROM " + join(0);
    // SKIP LOCKED fails when the wait is 0, although it never waits.
    String sql =
        lock
            ? "SET STATEMENT innodb_lock_wait_timeout = 1 FOR " + select + " FOR UPDATE SKIP LOCKED"
            : select;
    return select(session, sql, keys, row -> Fingerprint.read(row, 2, columns));
  }

  @Override
  public List<Integer> otherThanDefault(Session session, List<RowKey> keys, Column column)
      throws SQLException {
    String sql =
        "SELECT x.n FROM %s WHERE NOT t.%2$s <=> DEFAULT(t.%2$s)".formatted(join(0), column.sql());
    return Errors.unless(
        NO_DEFAULT,
        () -> List.copyOf(select(session, sql, keys, row -> true).keySet()),
        indexes(keys));
  }

  /** Runs a query of {@link #join} whose first column is x.n, and gives its rows by index. */
  private static <T> Map<Integer, T> select(
      Session session, String sql, List<RowKey> keys, Session.Reader<T> reader)
      throws SQLException {
    Map<Integer, T> found = new HashMap<>();
    int offset = 0;
    for (List<List<String>> chunk : chunks(keys.stream().map(RowKey::parts).toList())) {
      int base = offset - 1;
      session.query(
          sql, row -> putOnce(found, base + row.getInt(1), reader.read(row)), Json.write(chunk));
      offset += chunk.size();
    }
    return found;
  }

  @Override
  public void update(
      Session session,
      List<Column> columns,
      List<RowKey> keys,
      List<List<@Nullable String>> values,
      int depth)
      throws SQLException {
    if (keys.size() > 1) {
      declareAuthor(session, null, depth);
    }
    List<List<String>> rows = new ArrayList<>(keys.size());
    for (int i = 0; i < keys.size(); i++) {
      List<String> row = new ArrayList<>(keys.get(i).parts());
      row.addAll(values.get(i));
      rows.add(row);
    }
    int keyCount = table.key().size();
    for (List<List<String>> chunk : chunks(rows)) {
      if (chunk.size() == 1) {
        updateOne(session, columns, chunk.get(0), depth);
      } else {
        String set =
            commas(
                indexes(columns),
                i ->
                    assignment(
                        columns.get(i),
                        ColumnSql.fromWire("x.v" + (keyCount + i), columns.get(i))));
        updated(
            session.update("UPDATE " + join(columns.size()) + " SET " + set, Json.write(chunk)),
            chunk.size());
      }
    }
  }

  @Override
  public void declareAuthor(Session session, @Nullable Long keyHash, int depth)
      throws SQLException {
    session.execute(Authorship.declare(definition.mailboxIds().trigger(), keyHash, depth));
  }

  @Override
  public Identity identify(Session session, RowKey given) throws SQLException {
    List<Column> key = table.key();
    String row =
        commas(key, column -> ColumnSql.spelledFromWire("?", column) + " AS " + column.sql());
    return session.one(
        "SELECT %s, %s FROM (SELECT %s) t"
            .formatted(ColumnSql.image("t", key), ColumnSql.keyHash("t", definition), row),
        result -> new Identity(new RowKey(Json.read(result.getBytes(1))), result.getLong(2)),
        given.parts().toArray());
  }

  @Override
  protected String byKey(String row) {
    return matchKey(row, index -> "?");
  }

  @Override
  protected List<?> parameters(List<String> parts) {
    return parts;
  }

  /** Bulky values come as columns of their own, since their JSON might not fit in a packet. */
  @Override
  protected String captured(String row) {
    return commas(definition.captured(), column -> ColumnSql.bytes(row, column));
  }

  @Override
  protected String operand(
      Column column, @Nullable Object value, List<@Nullable Object> parameters) {
    if (value == null) {
      return "NULL";
    }
    parameters.add(value instanceof String text ? text : WireValues.encode(column, value));
    return ColumnSql.operandFromWire("?", column);
  }

  @Override
  protected String places() {
    return "JSON_ARRAY(" + commas(table.key(), MariaDbRows::sortValue) + ")";
  }

  @Override
  protected String placeholder(Column column) {
    return column.is(LABELLED) ? "CAST(? AS UNSIGNED)" : ColumnSql.keyFromWire("?", column);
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
            ColumnSql.image(ROW, table.key()),
            ColumnSql.image(ROW, definition.captured()));
  }

  /** Labels sort by their numbers, but compare with text by their names. */
  private static String sortValue(Column column) {
    return column.is(LABELLED) ? column.in(ROW) + " + 0" : ColumnSql.wire(ROW, column);
  }

  /** Binds binary values as bytes, at half the size of their wire text. */
  private void updateOne(Session session, List<Column> columns, List<String> row, int depth)
      throws SQLException {
    int keyCount = table.key().size();
    StringJoiner set = new StringJoiner(", ");
    List<@Nullable Object> parameters = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      boolean binary = column.kind().isBytes();
      set.add(assignment(column, binary ? "?" : ColumnSql.fromWire("?", column)));
      parameters.add(
          binary ? ColumnKind.BINARY.decode(row.get(keyCount + i)) : row.get(keyCount + i));
    }
    parameters.addAll(row.subList(0, keyCount));
    int count =
        session.update(
            "UPDATE "
                + table.sql()
                + " t SET "
                + set
                + " WHERE "
                + byKey("t")
                + " AND "
                + Authorship.declaring(definition.mailboxIds().trigger(), depth),
            parameters.toArray());
    updated(count, 1);
  }

  private String assignment(Column column, String value) {
    String target = "t." + column.sql();
    return target + " = " + (definition.writes().contains(column) ? "" : target + " + ") + value;
  }

  private String join(int valueCount) {
    String field = "v%1$s LONGTEXT CHARACTER SET utf8mb4 PATH '$[%1$s]'";
    String fields = numbered(table.key().size() + valueCount, field::formatted);
    return "JSON_TABLE(?, '$[*]' COLUMNS (n FOR ORDINALITY, %s)) x STRAIGHT_JOIN %s t FORCE INDEX (PRIMARY) ON %s"
        .formatted(fields, table.sql(), matchKey("t", index -> "x.v" + index));
  }

  private String matchKey(String row, IntFunction<String> part) {
    List<Column> key = table.key();
    return allOf(
        indexes(key),
        i -> key.get(i).in(row) + " = " + ColumnSql.keyFromWire(part.apply(i), key.get(i)));
  }

  private static List<List<List<String>>> chunks(List<List<String>> rows) {
    List<List<List<String>>> chunks = new ArrayList<>();
    int start = 0;
    long chars = 0;
    for (int i = 0; i < rows.size(); i++) {
      long size = 0;
      for (String value : rows.get(i)) {
        size += value == null ? 1 : value.length() + 1;
      }
      if (i > start && chars + size > MAX_JSON_CHARS) {
        chunks.add(rows.subList(start, i));
        start = i;
        chars = 0;
      }
      chars += size;
    }
    if (start < rows.size()) {
      chunks.add(rows.subList(start, rows.size()));
    }
    return chunks;
  }
}
