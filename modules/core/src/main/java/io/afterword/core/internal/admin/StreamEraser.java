package io.afterword.core.internal.admin;

import static java.util.stream.Collectors.joining;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mariadb.ColumnSql;
import io.afterword.core.internal.mariadb.MariaDbDialect;
import io.afterword.core.internal.mariadb.MariaDbTables;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.ColumnKind;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.schema.Table;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.List;

/**
 * Forgets one row for one change stream. It knows the tables of the messaging module, because an
 * erasure must be whole also in a process that lacks that module.
 */
record StreamEraser(Stores stores, Sessions sessions, String stream, String source) {
  /** One for each stream of the table, in alphabetical order. */
  static List<StreamEraser> of(Stores stores, Sessions sessions, String table) {
    List<StreamEraser> all = sessions.read(session -> all(stores, sessions, session));
    List<StreamEraser> exact = all.stream().filter(each -> each.source.equals(table)).toList();
    return exact.isEmpty()
        ? all.stream().filter(each -> each.source.equalsIgnoreCase(table)).toList()
        : exact;
  }

  /** Removes the row's waiting changes, and returns their number. An update counts once. */
  long erase(List<Object> given) {
    Table table = sessions.read(this::table);
    RowKey key = RowRef.wire(table, given);
    // This read locks nothing. Searching and deleting in one statement would wait for writers.
    List<Image> images =
        sessions.administer(
            session ->
                session.query(
                    "SELECT metadata$id, metadata$sign > 0 OR NOT metadata$paired FROM %s c WHERE metadata$sign <> 0 AND %s"
                        .formatted(
                            changes(),
                            table.key().stream()
                                .map(StreamEraser::matches)
                                .collect(joining(" AND "))),
                    row -> new Image(row.getLong(1), row.getBoolean(2)),
                    key.parts().toArray()));
    sessions.transaction(
        session -> {
          // With the consumers' lock, none of them gets half of an update.
          session.number("SELECT 1 FROM afterword_streams WHERE name = ? FOR UPDATE", stream);
          session.updateEach(
              "DELETE FROM " + changes() + " WHERE metadata$id = ?",
              images.stream().map(image -> List.of(image.id)).toList());
          return true;
        });
    return images.stream().filter(Image::counts).count();
  }

  private static List<StreamEraser> all(Stores stores, Sessions sessions, Session session)
      throws SQLException {
    return stores.dialect().catalog().exists(session, "afterword_streams")
        ? session.query(
            "SELECT name, source FROM afterword_streams WHERE checksum <> '' ORDER BY name",
            row -> new StreamEraser(stores, sessions, row.getString(1), row.getString(2)))
        : List.of();
  }

  private Table table(Session session) throws SQLException {
    Table table = stores.dialect().catalog().table(session, source).orElse(null);
    if (table != null && table.key().isEmpty()) {
      table = table.withKey(MariaDbTables.uniqueKey(session, table));
    }
    if (table == null || table.key().isEmpty()) {
      throw new AfterwordException(
          "Table %s is gone or has no key by which to find a row; consume stream %s to empty it"
              .formatted(source, stream));
    }
    return table;
  }

  private String changes() {
    return MariaDbDialect.quote("afterword_changes_" + stream);
  }

  /** A stream keeps binary values as they are, and others as their wire text. */
  private static String matches(Column column) {
    String stored = "c." + column.sql();
    return column.kind() == ColumnKind.BINARY
        ? stored + " = " + typed("?", column)
        : typed("CONVERT(" + stored + " USING utf8mb4)", column) + " = " + typed("?", column);
  }

  /** As a value of the column's type, so that all spellings of a key are equal. */
  private static String typed(String text, Column column) {
    String value = ColumnSql.keyFromWire(text, column);
    if (column.kind() == ColumnKind.TIMESTAMP) {
      return "CAST(" + text + " AS DECIMAL(24,6))";
    }
    return column.type().matches("(date|time|uuid|inet|binary).*")
        ? "CAST(" + value + " AS " + column.type() + ")"
        : value;
  }

  private record Image(long id, boolean counts) {}
}
