package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.jdbc.SqlText.allOf;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.dialect.StreamLayout;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.spi.shared.StreamDeclaration;
import java.sql.SQLException;
import java.util.List;

/** Shapes a stream's table of changes, and what it holds, while writers keep adding to it. */
record StoredChanges(Session session, StreamLayout layout) {
  private static final int CHUNK = 1000;

  /** Existing rows get ids from here on, below those of all captured changes. */
  private static final long FIRST_ID = -(1L << 60);

  /** Makes the table, and a column for each of the source's. */
  void makeRoom() throws SQLException {
    session.execute(
        """
        CREATE TABLE IF NOT EXISTS %s (
          metadata$id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
          metadata$sign TINYINT NOT NULL DEFAULT 0,
          metadata$paired BOOLEAN NOT NULL DEFAULT FALSE,
          %s) ENGINE=InnoDB ROW_FORMAT=DYNAMIC
        """
            .formatted(changes(), layout.list(column -> column.sql() + " LONGBLOB")));
    session.execute(
        "INSERT IGNORE INTO %s (metadata$id) VALUES (%s)"
            .formatted(changes(), StreamValues.SENTINEL));
    Table stored = stored();
    for (Column column : layout.columns()) {
      if (stored.column(column.name()).isEmpty()) {
        alter("ADD COLUMN " + column.sql() + " LONGBLOB");
      }
    }
  }

  /** For when no hook, view or procedure names them any more. */
  void dropUnusedColumns() throws SQLException {
    for (Column column : stored().columns()) {
      if (!column.name().startsWith("metadata$")
          && layout.table().column(column.name()).isEmpty()) {
        alter("DROP COLUMN " + column.sql());
      }
    }
  }

  /**
   * Starts the stream at one instant after all its hooks are in place. One statement, and so one
   * snapshot, finds the changes captured until then, which go, and the rows that replace them.
   */
  void begin(boolean existingRows) throws SQLException {
    String columns = layout.list(Column::sql);
    session.execute(
        """
        CREATE OR REPLACE TEMPORARY TABLE afterword_start (
          metadata$place BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY, metadata$id BIGINT, %s) ENGINE=InnoDB
        """
            .formatted(layout.list(column -> column.sql() + " LONGBLOB")));
    try {
      withoutGapLocks(
          """
          INSERT INTO afterword_start (metadata$id, %s)
          SELECT metadata$id, %s FROM %s WHERE metadata$id <> %s
          UNION ALL SELECT NULL, %s FROM %s t WHERE %s
          """
              .formatted(
                  columns,
                  columns,
                  changes(),
                  StreamValues.SENTINEL,
                  layout.list(column -> StreamValues.encode("t", column)),
                  layout.table().sql(),
                  existingRows));
      withoutGapLocks(
          """
          DELETE c FROM afterword_start x
          STRAIGHT_JOIN %s c FORCE INDEX (PRIMARY) ON c.metadata$id = x.metadata$id
          """
              .formatted(changes()));
      long last = session.number("SELECT MAX(metadata$place) FROM afterword_start");
      // In chunks, since writers wait for the AUTO-INC lock that each takes.
      for (long from = 1; from <= last; from += CHUNK) {
        withoutGapLocks(
            """
            INSERT INTO %1$s (metadata$id, metadata$sign, %2$s)
            SELECT metadata$place + %3$s, 1, %2$s FROM afterword_start
            WHERE metadata$id IS NULL AND metadata$place BETWEEN %4$s AND %5$s
            """
                .formatted(changes(), columns, FIRST_ID, from, from + CHUNK - 1));
      }
    } finally {
      session.execute("DROP TEMPORARY TABLE afterword_start");
    }
  }

  /** Refuses to go on if waiting changes cannot be told apart by the table's present key. */
  void checkKeys(List<String> captured) throws SQLException {
    for (Column column : layout.key()) {
      if (!captured.contains(StreamLayout.signature(column)) && lacks(column)) {
        throw new AfterwordException(
            "Stream %s: its waiting changes lack key column %s; drop the stream, and create it with the existing rows"
                .formatted(layout.name(), column.name()));
      }
    }
  }

  /**
   * Gives waiting new images their row's present value in each column that the old hooks missed.
   * What the new hooks capture meanwhile is complete, and newer than the statement's snapshot.
   */
  void complete(List<String> captured) throws SQLException {
    if (layout.key().isEmpty()) {
      return;
    }
    checkKeys(captured);

    long last = session.number("SELECT MAX(metadata$id) FROM " + changes());
    String sameKey = allOf(layout.key(), key -> key.in("t") + " = " + StreamValues.typed("c", key));
    String row = "FROM " + layout.table().sql() + " t WHERE " + sameKey;
    for (Column column : layout.columns()) {
      if (!captured.contains(StreamLayout.signature(column)) && !layout.key().contains(column)) {
        withoutGapLocks(
            "UPDATE %s c SET c.%s = (SELECT %s %4$s) WHERE c.metadata$id <= %5$s AND c.metadata$sign > 0 AND EXISTS (SELECT 1 %4$s)"
                .formatted(changes(), column.sql(), StreamValues.encode("t", column), row, last));
      }
    }
  }

  private boolean lacks(Column column) throws SQLException {
    return session.number(
            "SELECT 1 FROM %s WHERE metadata$sign <> 0 AND %s IS NULL LIMIT 1"
                .formatted(changes(), column.sql()))
        == 1;
  }

  /** In READ COMMITTED a statement also reads its source tables without locking them. */
  private void withoutGapLocks(String statement) throws SQLException {
    session.execute(MariaDbTransaction.READ_COMMITTED);
    session.execute(statement);
  }

  private Table stored() throws SQLException {
    return new MariaDbTables(session, name()).describe().orElseThrow();
  }

  private void alter(String change) throws SQLException {
    Ddl.run(session, name(), "ALTER TABLE " + changes() + " " + change);
  }

  private String name() {
    return StreamDeclaration.changes(layout.name());
  }

  private String changes() {
    return StreamValues.table(layout.name());
  }
}
