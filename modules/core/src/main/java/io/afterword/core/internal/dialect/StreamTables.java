package io.afterword.core.internal.dialect;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.Table;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes and reads the objects of change streams, on a database with {@link Ability#STREAMS}.
 * Wherever it is a parameter, {@code captured} has the {@link StreamLayout#signature} of each
 * column whose stored values are complete, and is null for a stream that has not begun.
 */
public interface StreamTables {
  /** A row of a table of changes. Of an update's two, only one counts. */
  record Image(long id, boolean counts) {}

  /** The columns by which a stream tells the table's rows apart; none if it cannot. */
  List<Column> key(Session session, Table table) throws SQLException;

  /** Why the table can have no stream, with the fix. */
  Optional<String> refusal(Table table);

  /** The statements that create or replace each hook, by its name, in the order to run them. */
  Map<String, List<String>> hooks(StreamLayout layout);

  /** Reports the cascades that cannot be captured. */
  void checkCascades(Session session, StreamLayout layout, Consumer<String> problems)
      throws SQLException;

  /** Reports what keeps the account from creating the hooks on parent tables. */
  void checkCanInstallOnParents(Session session, StreamLayout layout, Consumer<String> problems)
      throws SQLException;

  /** As {@link Capture#outgrown}. */
  Optional<String> outgrown(Session session, StreamLayout layout) throws SQLException;

  /** Whether {@link Capture#takeMisses} would find any. */
  boolean hasMisses(Session session, String stream) throws SQLException;

  /** Makes what the hooks write to. */
  void prepare(Session session, StreamLayout layout, @Nullable List<String> captured)
      throws SQLException;

  /**
   * Once the hooks are in place, begins the stream or completes its changes, and makes what
   * consumers use.
   */
  void finish(
      Session session, StreamLayout layout, @Nullable List<String> captured, boolean existingRows)
      throws SQLException;

  /** A value that changes with the text of any of the stream's objects. */
  String checksum(StreamLayout layout);

  /** Drops all but the hooks. */
  void drop(Session session, String stream) throws SQLException;

  /**
   * Moves the committed changes to a temporary table of the stream's name, in the open transaction.
   */
  void consume(Session session, String stream) throws SQLException;

  /** Clears what consuming has left in the session. */
  void release(Session session, String stream) throws SQLException;

  /** Finds one row's waiting images, and locks nothing. */
  List<Image> images(Session session, String stream, Table table, RowKey key) throws SQLException;
}
