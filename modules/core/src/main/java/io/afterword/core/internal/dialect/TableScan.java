package io.afterword.core.internal.dialect;

import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.RowKey;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads a trigger's table in key order, and gives its rows the images and hashes that the hooks
 * would. A place is a position in that order; the empty one comes before the first row.
 */
public abstract class TableScan {
  /** The alias by which conditions name the table. */
  public static final String ROW = "afterword_row";

  protected final Definition definition;
  protected final List<Column> key;
  private final String from;

  /** A row as it would be captured. The image holds the key alone if the size is over the limit. */
  public record Found(long keyHash, long orderGroup, long size, byte[] image) {}

  /** A key as the hooks would write it, whether or not its row exists. */
  public record Identity(RowKey key, long hash) {}

  protected TableScan(Definition definition) {
    this.definition = definition;
    this.key = definition.table().key();
    this.from = " FROM " + definition.table().sql() + " " + ROW;
  }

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

  /** The select list that {@link #place} reads. */
  protected abstract String places();

  protected abstract List<String> place(ResultSet row) throws SQLException;

  /** SQL with one placeholder, for one part of a place. */
  protected abstract String placeholder(Column column);

  protected abstract Object parameter(Column column, String part);

  /** The select list that {@link #found} reads. */
  protected abstract String captures(long maxSize);

  protected abstract Found found(Session session, ResultSet row, long maxSize) throws SQLException;

  private String order(String direction) {
    return key.stream()
        .map(column -> ROW + "." + column.sql() + direction)
        .collect(joining(", ", " ORDER BY ", ""));
  }

  private String range(List<String> after, List<String> last, List<Object> values) {
    String lower = after.isEmpty() ? "TRUE" : compare(after, 0, ">", ">", values);
    return lower + " AND " + compare(last, 0, "<", "<=", values);
  }

  /** Spelled out, since a comparison of whole rows does not use the index. */
  private String compare(
      List<String> place, int index, String sign, String finalSign, List<Object> values) {
    Column column = key.get(index);
    String form = ROW + "." + column.sql();
    Object value = parameter(column, place.get(index));
    values.add(value);
    if (index == key.size() - 1) {
      return form + " " + finalSign + " " + placeholder(column);
    }
    values.add(value);
    return "(%1$s %2$s %3$s OR (%1$s = %3$s AND %4$s))"
        .formatted(
            form, sign, placeholder(column), compare(place, index + 1, sign, finalSign, values));
  }
}
