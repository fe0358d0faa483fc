package io.afterword.xml;

import io.afterword.Change;
import io.afterword.Row;
import io.afterword.SqlWork;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The write-back: loads the document, then sets the counts in the source row. */
final class LoadWork implements SqlWork, AutoCloseable {
  /** Loads a document from its start, and returns the counts by table. */
  interface Document {
    Map<String, Long> load(Connection connection) throws SQLException, IOException;
  }

  private final Document document;
  private final @Nullable Download download;
  private final Change<Row> change;
  private final Map<String, String> tablesByCountColumn;

  LoadWork(
      Document document,
      @Nullable Download download,
      Change<Row> change,
      Map<String, String> tablesByCountColumn) {
    this.document = document;
    this.download = download;
    this.change = change;
    this.tablesByCountColumn = tablesByCountColumn;
  }

  /** The source row is written last, so that it is not locked during a long load. */
  @Override
  public void run(Connection connection) throws SQLException, IOException {
    Map<String, Long> counts = document.load(connection);
    if (!tablesByCountColumn.isEmpty()) {
      try (Database database = Database.of(connection)) {
        writeBack(database, counts);
      }
    }
  }

  @Override
  public void close() throws IOException {
    if (download != null) {
      download.close();
    }
  }

  private void writeBack(Database database, Map<String, Long> counts) throws SQLException {
    List<String> names = new ArrayList<>(tablesByCountColumn.keySet());
    List<@Nullable Object> values = new ArrayList<>();
    tablesByCountColumn.values().forEach(table -> values.add(counts.get(table)));
    names.addAll(change.key().columns());
    change.key().toMap().values().forEach(part -> values.add(DateTimes.inUtc(part)));

    Table table = database.table(change.table(), names);
    List<String> pairs =
        table.columns().stream()
            .map(column -> column.quoted() + " = " + column.placeholder())
            .toList();
    int set = tablesByCountColumn.size();
    String assignments = String.join(", ", pairs.subList(0, set));
    String key = String.join(" AND ", pairs.subList(set, pairs.size()));
    String sql = "UPDATE %s SET %s WHERE %s".formatted(table.quoted(), assignments, key);
    try (PreparedStatement update = database.prepare(sql)) {
      table.bind(update, 1, values.toArray());
      update.executeUpdate();
    }
  }
}
