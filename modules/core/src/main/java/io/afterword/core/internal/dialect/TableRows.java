package io.afterword.core.internal.dialect;

import io.afterword.Row;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.SqlExpression;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads and writes the rows of one trigger's table. */
public interface TableRows {
  /**
   * Fingerprints these columns of each row, by its index in the list. Missing rows are left out.
   *
   * @param lock whether to lock the rows; those that someone else holds are then left out too
   */
  Map<Integer, Fingerprint> fingerprints(
      Session session, List<RowKey> keys, List<Column> columns, boolean lock) throws SQLException;

  /** The captured columns of one row, however large, if it exists and passes the condition. */
  Optional<Row> read(Session session, RowKey key, @Nullable SqlExpression condition)
      throws SQLException;

  /**
   * Whether a condition holds for a change's values. A side that is null reads as NULL, and a
   * column that a side lacks is read from the row with the key.
   */
  boolean matches(
      Session session,
      SqlExpression condition,
      RowKey key,
      @Nullable Row asNew,
      @Nullable Row asOld)
      throws SQLException;

  /**
   * Sets these columns of each row to its wire values. A column that is not among the trigger's
   * writes is its counter, to which the value is added.
   */
  void update(
      Session session, List<Column> columns, List<RowKey> keys, List<List<@Nullable String>> values)
      throws SQLException;

  /** The indexes of those of these rows in which the column differs from its default. */
  List<Integer> otherThanDefault(Session session, List<RowKey> keys, Column column)
      throws SQLException;

  /**
   * Tells the hooks that this trigger is the writer, until the session's transaction is closed.
   *
   * @param keyHash of the one row that must not fire; null for every row of the table
   * @param depth how many write-backs in a row have led to what is written now
   */
  void declareAuthor(Session session, @Nullable Long keyHash, int depth) throws SQLException;
}
