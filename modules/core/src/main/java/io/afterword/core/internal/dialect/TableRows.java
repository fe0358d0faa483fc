package io.afterword.core.internal.dialect;

import static io.afterword.core.internal.jdbc.SqlText.commas;

import io.afterword.Row;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.util.Json;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the rows of one trigger's table: by key, or in key order with the images and
 * hashes that the hooks would give them. A place is a position in that order; the empty one comes
 * before the first row.
 */
public abstract class TableRows {
  /** The alias by which conditions name the table. No subquery of a user's has it too. */
  public static final String ROW = "afterword_row";

  protected final Definition definition;
  protected final Table table;
  private final String from;

  /** A row as it would be captured. The image holds the key alone if the size is over the limit. */
  public record Found(long keyHash, long orderGroup, long size, byte[] image) {}

  /** A key as the hooks would write it, whether or not its row exists. */
  public record Identity(RowKey key, long hash) {}

  /** A key has found several rows. It is a {@code Fault.SCHEMA}, until the drift is noticed. */
  public static final class KeyAltered extends SQLException {
    private static final long serialVersionUID = 1;

    public KeyAltered() {
      super("several rows have one key, so the primary key has been altered");
    }
  }

  protected TableRows(Definition definition) {
    this.definition = definition;
    this.table = definition.table();
    this.from = " FROM " + table.sql() + " " + ROW;
  }

  /**
   * Fingerprints these columns of each row, by its index in the list. Missing rows are left out.
   *
   * @param lock whether to lock the rows; those that someone else holds are then left out too
   */
  public abstract Map<Integer, Fingerprint> fingerprints(
      Session session, List<RowKey> keys, List<Column> columns, boolean lock) throws SQLException;

  /** The captured columns of one row, however large, if it exists and passes the condition. */
  public Optional<Row> read(Session session, RowKey key, @Nullable SqlExpression condition)
      throws SQLException {
    String test = condition == null ? "TRUE" : condition.render(table, ROW, null);
    String sql = "SELECT %s%s WHERE %s AND %s".formatted(captured(ROW), from, byKey(ROW), test);
    return session.first(
        sql,
        result -> row(unwarned(result, "the row cannot be read exactly: ")),
        parameters(key.parts()).toArray());
  }

  /**
   * Whether a condition holds for a change's values. A side that is null reads as NULL, and a
   * column that a side lacks is read from the row with the key.
   */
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
              Column column = reference.in(table);
              Row side = reference.old() ? asOld : asNew;
              return side != null && !side.has(column.name())
                  ? ROW + "." + column.sql()
                  : operand(column, side == null ? null : side.get(column.name()), parameters);
            });
    parameters.addAll(parameters(key.parts()));
    String sql =
        "SELECT CASE WHEN %s THEN 1 ELSE 0 END FROM (SELECT 1) aw_one LEFT JOIN %s %s ON %s"
            .formatted(test, table.sql(), ROW, byKey(ROW));
    return session.one(sql, result -> unwarned(result, "").getBoolean(1), parameters.toArray());
  }

  /**
   * Sets these columns of each row to its wire values. A column that is not among the trigger's
   * writes is its counter, to which the value is added. It declares the trigger the author, for
   * every row.
   */
  public abstract void update(
      Session session,
      List<Column> columns,
      List<RowKey> keys,
      List<List<@Nullable String>> values,
      int depth)
      throws SQLException;

  /** The indexes of those of these rows in which the column differs from its default. */
  public abstract List<Integer> otherThanDefault(Session session, List<RowKey> keys, Column column)
      throws SQLException;

  /**
   * Tells the hooks that this trigger is the writer, until the session's transaction is closed.
   *
   * @param keyHash of the one row that must not fire; null for every row of the table
   * @param depth how many write-backs in a row have led to what is written now
   */
  public abstract void declareAuthor(Session session, @Nullable Long keyHash, int depth)
      throws SQLException;

  /** The key is given as wire text. */
  public abstract Identity identify(Session session, RowKey given) throws SQLException;

  public long count(Session session, String condition) throws SQLException {
    return session.number("SELECT COUNT(*)" + from + " WHERE " + condition);
  }

  /** The place of the last row; empty if there is none. */
  public List<String> end(Session session) throws SQLException {
    return session
        .first("SELECT " + places() + from + order(" DESC") + " LIMIT 1", this::place)
        .orElse(List.of());
  }

  /** The place that many rows on, but no further than {@code end}. */
  public List<String> ahead(Session session, List<String> after, List<String> end, int rows)
      throws SQLException {
    List<Object> values = new ArrayList<>();
    String sql =
        "SELECT %s%s WHERE %s%s LIMIT 1 OFFSET %s"
            .formatted(places(), from, range(after, end, values), order(""), rows - 1);
    return session.first(sql, this::place, values.toArray()).orElse(end);
  }

  /** The matching rows after one place, up to and including another. */
  public List<Found> between(
      Session session, List<String> after, List<String> last, String condition, long maxSize)
      throws SQLException {
    List<Object> values = new ArrayList<>();
    String sql =
        "SELECT %s%s WHERE %s AND %s%s"
            .formatted(captures(maxSize), from, range(after, last, values), condition, order(""));
    return session.query(sql, row -> found(session, row, maxSize), values.toArray());
  }

  /** The condition that a row has the key whose {@link #parameters} are bound. */
  protected abstract String byKey(String row);

  /** What to bind for the parts of a key or a place. */
  protected abstract List<?> parameters(List<String> parts);

  /** The select list that {@link #row} reads. */
  protected abstract String captured(String row);

  /** By default from one column for each, as {@code ColumnKind.fromBytes} reads it. */
  protected Row row(ResultSet result) throws SQLException {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (Column column : definition.captured()) {
      byte[] bytes = result.getBytes(values.size() + 1);
      values.put(column.name(), column.kind().fromBytes(column.name(), bytes));
    }
    return Row.of(values);
  }

  /**
   * SQL that an expression takes as it would the column with this value. It adds its parameters.
   */
  protected abstract String operand(
      Column column, @Nullable Object value, List<@Nullable Object> parameters);

  /** The select list that {@link #place} reads. */
  protected abstract String places();

  /** By default from the key's image. */
  protected List<String> place(ResultSet row) throws SQLException {
    return List.copyOf(Json.read(row.getBytes(1)));
  }

  /** SQL with one placeholder, for one part of a place. */
  protected abstract String placeholder(Column column);

  /** The select list that {@link #found} reads. */
  protected abstract String captures(long maxSize);

  /** By default from columns in the order of {@link Found}. The order group may be NULL. */
  protected Found found(Session session, ResultSet row, long maxSize) throws SQLException {
    long orderGroup = row.getLong(row.getObject(2) == null ? 1 : 2);
    return new Found(row.getLong(1), orderGroup, row.getLong(3), row.getBytes(4));
  }

  /** Adds what was found for the key with this index. */
  protected static <T> T putOnce(Map<Integer, T> found, int index, T row) throws KeyAltered {
    if (found.put(index, row) != null) {
      throw new KeyAltered();
    }
    return row;
  }

  /** Returns the count of an update of so many keys. */
  protected static int updated(int count, int keys) throws KeyAltered {
    if (count > keys) {
      throw new KeyAltered();
    }
    return count;
  }

  /** A warning means that the database has taken a value for another. */
  private static ResultSet unwarned(ResultSet result, String prefix) throws SQLException {
    SQLWarning warning = result.getStatement().getWarnings();
    if (warning != null) {
      throw new IllegalArgumentException(prefix + warning.getMessage());
    }
    return result;
  }

  private String order(String direction) {
    return " ORDER BY " + commas(table.key(), column -> column.in(ROW) + direction);
  }

  private String range(List<String> after, List<String> last, List<Object> values) {
    String lower = after.isEmpty() ? "TRUE" : compare(parameters(after), ">", values);
    return lower + " AND " + compare(parameters(last), "<=", values);
  }

  /** The condition that compares a row's key with a place. It adds its parameters. */
  protected String compare(List<?> place, String sign, List<Object> values) {
    return compare(place, 0, sign.substring(0, 1), sign, values);
  }

  /** Spelled out, since a comparison of whole rows does not use the index. */
  private String compare(
      List<?> place, int index, String sign, String finalSign, List<Object> values) {
    Column column = table.key().get(index);
    String form = ROW + "." + column.sql();

    values.add(place.get(index));
    if (index == table.key().size() - 1) {
      return form + " " + finalSign + " " + placeholder(column);
    }
    values.add(place.get(index));
    return "(%1$s %2$s %3$s OR (%1$s = %3$s AND %4$s))"
        .formatted(
            form, sign, placeholder(column), compare(place, index + 1, sign, finalSign, values));
  }
}
