package io.afterword.core.internal.postgres;

import static io.afterword.core.internal.jdbc.SqlText.allOf;
import static io.afterword.core.internal.jdbc.SqlText.commas;
import static io.afterword.core.internal.jdbc.SqlText.indexes;
import static io.afterword.core.internal.jdbc.SqlText.numbered;
import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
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
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reaches many rows with one statement, by joining the table to arrays of keys. The server makes
 * images and hashes, with the expressions that the hooks use.
 */
final class PostgresRows extends TableRows {
  /** Any other default might do something when it is worked out. */
  private static final Pattern CONSTANT =
      Pattern.compile("(?s)'([^']|'')*+'::[^()]+(\\([\\d,]+\\))?[^()]*|[\\d.]+|true|false|NULL");

  PostgresRows(Definition definition) {
    super(definition);
  }

  /** The lock is one that a foreign key's child can be written under. */
  @Override
  public Map<Integer, Fingerprint> fingerprints(
      Session session, List<RowKey> keys, List<Column> columns, boolean lock) throws SQLException {
    String sql =
        "SELECT x.n%s FROM %s, %s t WHERE %s%s"
            .formatted(
                columns.stream()
                    .map(column -> ", " + ValueSql.digest("t", column))
                    .collect(joining()),
                given(0),
                table.sql(),
                isGiven(),
                lock ? " FOR NO KEY UPDATE OF t SKIP LOCKED" : "");
    Map<Integer, Fingerprint> found = new HashMap<>();
    session.query(
        sql,
        row -> putOnce(found, row.getInt(1) - 1, Fingerprint.read(row, 2, columns)),
        keyArrays(keys).toArray());
    return found;
  }

  @Override
  public List<Integer> otherThanDefault(Session session, List<RowKey> keys, Column column)
      throws SQLException {
    String standard =
        session
            .first(
                "SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE adrelid = ?::regclass AND attname = ?",
                row -> row.getString(1),
                table.sql(),
                column.name())
            .orElse("NULL");
    if (!CONSTANT.matcher(standard).matches()) {
      return indexes(keys);
    }
    String sql =
        "SELECT x.n FROM %s, %s t, (SELECT CAST(%s AS %s) AS %s) d WHERE %s AND %s IS DISTINCT FROM %s"
            .formatted(
                given(0),
                table.sql(),
                standard,
                column.type(),
                column.sql(),
                isGiven(),
                ValueSql.digest("t", column),
                ValueSql.digest("d", column));
    return session.query(sql, row -> row.getInt(1) - 1, keyArrays(keys).toArray());
  }

  @Override
  public void update(
      Session session,
      List<Column> columns,
      List<RowKey> keys,
      List<List<@Nullable String>> values,
      int depth)
      throws SQLException {
    int keyCount = table.key().size();
    List<Object> arrays = keyArrays(keys);
    arrays.addAll(arrays(columns, values));
    String set = commas(indexes(columns), i -> assignment(columns.get(i), "x.v" + (keyCount + i)));
    int count =
        session.update(
            "%s%s; UPDATE %s t SET %s FROM %s WHERE %s"
                .formatted(
                    Session.PREAMBLE,
                    author(null, depth),
                    table.sql(),
                    set,
                    given(columns.size()),
                    isGiven()),
            arrays.toArray());
    if (updated(count, keys.size()) < keys.size() && anyDiffers(session, columns, arrays)) {
      throw new SQLException(
          "a trigger or rule of table " + table.name() + " has skipped the update", "09000");
    }
  }

  /** Whether any of the rows lacks its values. An update that changes nothing may be skipped. */
  private boolean anyDiffers(Session session, List<Column> columns, List<Object> arrays)
      throws SQLException {
    int keyCount = table.key().size();
    String wanted =
        commas(
            indexes(columns),
            i ->
                "CAST(x.v%s AS %s) AS %s"
                    .formatted(keyCount + i, columns.get(i).type(), columns.get(i).sql()));
    String same =
        allOf(
            columns,
            column ->
                definition.writes().contains(column)
                    ? ValueSql.digest("t", column)
                        + " IS NOT DISTINCT FROM "
                        + ValueSql.digest("w", column)
                    : "TRUE");
    String sql = "SELECT 1 FROM %s, LATERAL (SELECT %s) w, %s t WHERE %s AND NOT (%s) LIMIT 1";
    return session.number(
            sql.formatted(given(columns.size()), wanted, table.sql(), isGiven(), same),
            arrays.toArray())
        == 1;
  }

  @Override
  public void declareAuthor(Session session, @Nullable Long keyHash, int depth)
      throws SQLException {
    session.checkWritable();
    session.execute("SELECT " + author(keyHash, depth));
  }

  @Override
  public Identity identify(Session session, RowKey given) throws SQLException {
    List<Column> key = table.key();
    String row =
        commas(key, column -> ValueSql.collatedFromInput("?", column) + " AS " + column.sql());
    return session.one(
        "SELECT %s, %s FROM (SELECT %s) t"
            .formatted(ValueSql.image("t", key), ValueSql.keyHash("t", definition), row),
        result -> new Identity(new RowKey(Json.read(result.getBytes(1))), result.getLong(2)),
        parameters(given.parts()).toArray());
  }

  @Override
  protected String byKey(String row) {
    return matchKey(row, index -> "?");
  }

  @Override
  protected List<?> parameters(List<String> parts) {
    return indexes(parts).stream()
        .map(i -> PostgresTypes.input(table.key().get(i), parts.get(i)))
        .toList();
  }

  @Override
  protected String captured(String row) {
    return commas(definition.captured(), column -> ValueSql.bytes(row, column));
  }

  @Override
  protected String operand(
      Column column, @Nullable Object value, List<@Nullable Object> parameters) {
    boolean isWire = value instanceof String || value instanceof Double || value instanceof Float;
    parameters.add(
        PostgresTypes.input(
            column, isWire ? String.valueOf(value) : WireValues.encode(column, value)));
    return ValueSql.collatedFromInput("?", column);
  }

  @Override
  protected String places() {
    return ValueSql.image(ROW, table.key());
  }

  @Override
  protected String placeholder(Column column) {
    return ValueSql.fromInput("?", column);
  }

  /** Here it is the comparison of whole rows that uses the index. */
  @Override
  protected String compare(List<?> place, String sign, List<Object> values) {
    values.addAll(place);
    return "(%s) %s (%s)"
        .formatted(
            commas(table.key(), column -> column.in(ROW)),
            sign,
            commas(table.key(), this::placeholder));
  }

  @Override
  protected String captures(long maxSize) {
    SqlExpression orderBy = definition.orderBy();
    String size = ValueSql.size(ROW, definition.captured());
    return "%s, %s, %s, CASE WHEN %s > %s THEN %s ELSE %s END"
        .formatted(
            ValueSql.keyHash(ROW, definition),
            orderBy == null ? "NULL" : ValueSql.orderHash(ROW, definition, orderBy),
            size,
            size,
            maxSize,
            ValueSql.image(ROW, table.key()),
            ValueSql.image(ROW, definition.captured()));
  }

  private String author(@Nullable Long keyHash, int depth) {
    List<Object> values =
        List.of(definition.mailboxIds().trigger(), Objects.toString(keyHash, ""), depth);
    return numbered(
        values.size(),
        i ->
            "set_config('%s', '%s', TRUE)"
                .formatted(HookFunction.AUTHOR_SETTINGS.get(i), values.get(i)));
  }

  private String assignment(Column column, String text) {
    String value = ValueSql.fromInput(text, column);
    return column.sql()
        + " = "
        + (definition.writes().contains(column) ? value : column.in("t") + " + " + value);
  }

  /** The table {@code x} of the keys and so many values each, numbered from 1 in {@code n}. */
  private String given(int valueCount) {
    int count = table.key().size() + valueCount;
    return "unnest(%s) WITH ORDINALITY x (%s, n)"
        .formatted(numbered(count, i -> "?::text[]"), numbered(count, i -> "v" + i));
  }

  /** The condition that the row {@code t} has a key of {@link #given}. */
  private String isGiven() {
    return matchKey("t", index -> "x.v" + index);
  }

  private String matchKey(String row, IntFunction<String> part) {
    List<Column> key = table.key();
    return allOf(
        indexes(key),
        i -> key.get(i).in(row) + " = " + ValueSql.keyFromInput(part.apply(i), key.get(i)));
  }

  private List<Object> keyArrays(List<RowKey> keys) {
    return arrays(table.key(), keys.stream().map(RowKey::parts).toList());
  }

  /** One array for each column. */
  private static List<Object> arrays(
      List<Column> columns, List<? extends List<? extends @Nullable String>> rows) {
    List<Object> arrays = new ArrayList<>();
    for (int i : indexes(columns)) {
      arrays.add(
          rows.stream()
              .map(row -> PostgresTypes.input(columns.get(i), row.get(i)))
              .toArray(String[]::new));
    }
    return arrays;
  }
}
