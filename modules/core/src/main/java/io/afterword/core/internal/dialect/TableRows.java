package io.afterword.core.internal.dialect;

import io.afterword.Row;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.schema.Table;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads and writes the rows of one trigger's table. */
public abstract class TableRows {
  /** An alias that no subquery in a user's condition has too. */
  private static final String ROW = TableScan.ROW;

  protected final Definition definition;
  protected final Table table;

  protected TableRows(Definition definition) {
    this.definition = definition;
    this.table = definition.table();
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
    String sql =
        "SELECT %s FROM %s %s WHERE %s AND %s"
            .formatted(
                captured(ROW),
                table.sql(),
                ROW,
                byKey(ROW),
                condition == null ? "TRUE" : condition.render(table, ROW, null));
    return session.first(
        sql,
        result -> row(unwarned(result, "the row cannot be read exactly: ")),
        parameters(key).toArray());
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
    parameters.addAll(parameters(key));
    String sql =
        "SELECT CASE WHEN %s THEN 1 ELSE 0 END FROM (SELECT 1) aw_one LEFT JOIN %s %s ON %s"
            .formatted(test, table.sql(), ROW, byKey(ROW));
    return session
        .query(sql, result -> unwarned(result, "").getBoolean(1), parameters.toArray())
        .get(0);
  }

  /**
   * Sets these columns of each row to its wire values. A column that is not among the trigger's
   * writes is its counter, to which the value is added.
   */
  public abstract void update(
      Session session, List<Column> columns, List<RowKey> keys, List<List<@Nullable String>> values)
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

  /** The condition that a row has the key whose {@link #parameters} are bound. */
  protected abstract String byKey(String row);

  protected abstract List<?> parameters(RowKey key);

  /** The select list that {@link #row} reads. */
  protected abstract String captured(String row);

  protected abstract Row row(ResultSet result) throws SQLException;

  /**
   * SQL that an expression takes as it would the column with this value. It adds its parameters.
   */
  protected abstract String operand(
      Column column, @Nullable Object value, List<@Nullable Object> parameters);

  /** A warning means that the database has taken a value for another. */
  private static ResultSet unwarned(ResultSet result, String prefix) throws SQLException {
    SQLWarning warning = result.getStatement().getWarnings();
    if (warning != null) {
      throw new IllegalArgumentException(prefix + warning.getMessage());
    }
    return result;
  }
}
