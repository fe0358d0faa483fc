package io.afterword.xml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Inserts rows. One that the table refuses or alters is traced to its place in the document. */
record Insert(Database database, Table table) {
  /** Keeps under MariaDB's limit on the parameters of a server-side prepared statement. */
  private static final int MAX_PARAMETERS = 30_000;

  private static final int MIN_BULK_ROWS = 100;
  private static final long LARGE_ROW = 256 << 10;
  private static final Pattern ROW_NUMBER = Pattern.compile("at row (\\d+)$");

  void run(List<ExtractedRow> rows) throws SQLException {
    if (rows.size() == 1 && rows.get(0).size() > LARGE_ROW) {
      requireSendable(rows.get(0));
    }
    if (rows.size() >= MIN_BULK_ROWS && database.insertsInBulk() && insertInBulk(rows)) {
      return;
    }
    int step = MAX_PARAMETERS / table.columns().size();
    for (int from = 0; from < rows.size(); from += step) {
      insertOrTrace(rows.subList(from, Math.min(rows.size(), from + step)));
    }
  }

  /**
   * The fastest way, since the driver sends a batch in binary by default. A batch may hide warnings
   * and does not say which row failed, so at any sign of trouble it is undone and false returned.
   */
  private boolean insertInBulk(List<ExtractedRow> rows) throws SQLException {
    database.execute("SAVEPOINT afterword_xml");
    try (PreparedStatement statement = prepare(1)) {
      for (ExtractedRow row : rows) {
        table.bind(statement, 1, row.values());
        statement.addBatch();
      }
      statement.executeBatch();
      if (statement.getWarnings() == null) {
        return true;
      }
    } catch (SQLException e) {
      if (database.problem(e) == null) {
        throw e;
      }
    }
    database.execute("ROLLBACK TO SAVEPOINT afterword_xml");
    return false;
  }

  /** A failed statement inserts nothing, so its halves can be tried until one row is left. */
  private void insertOrTrace(List<ExtractedRow> rows) throws SQLException {
    SQLWarning warnings;
    try (PreparedStatement statement = prepare(rows.size())) {
      for (int i = 0; i < rows.size(); i++) {
        table.bind(statement, 1 + i * table.columns().size(), rows.get(i).values());
      }
      database.insert(statement);
      warnings = statement.getWarnings();
    } catch (SQLException e) {
      if (database.problem(e) == null) {
        throw e;
      }
      if (rows.size() == 1) {
        throw rows.get(0).fault(describe(e));
      }
      insertOrTrace(rows.subList(0, rows.size() / 2));
      insertOrTrace(rows.subList(rows.size() / 2, rows.size()));
      return;
    }
    // Outside strict mode, MariaDB alters a value that does not fit and only warns.
    for (SQLWarning warning = warnings; warning != null; warning = warning.getNextWarning()) {
      if (database.problem(warning) != null) {
        Matcher number = ROW_NUMBER.matcher(String.valueOf(warning.getMessage()));
        int row = number.find() ? Integer.parseInt(number.group(1)) - 1 : 0;
        throw rows.get(Math.max(0, Math.min(row, rows.size() - 1))).fault(describe(warning));
      }
    }
  }

  private PreparedStatement prepare(int rows) throws SQLException {
    List<Table.Column> columns = table.columns();
    String names = columns.stream().map(Table.Column::quoted).collect(joining(","));
    String tuple = columns.stream().map(Table.Column::placeholder).collect(joining(",", "(", ")"));
    String tuples = String.join(",", Collections.nCopies(rows, tuple));
    return database.prepare(
        "INSERT INTO %s (%s) VALUES %s".formatted(table.quoted(), names, tuples));
  }

  /** An oversized statement would end the connection, and look like a fault worth retrying. */
  private void requireSendable(ExtractedRow row) throws SQLException {
    long bytes = 1024 + 100L * row.values().length;
    for (Object value : row.values()) {
      byte[] sent = value instanceof byte[] binary ? binary : String.valueOf(value).getBytes(UTF_8);
      bytes += sent.length;
      for (byte unit : sent) {
        bytes += unit == '\'' || unit == '"' || unit == '\\' || unit == 0 ? 1 : 0;
      }
    }
    long limit = database.maxStatementBytes();
    if (bytes > limit) {
      throw row.fault(
          "a row for table %s needs %d bytes, and the server accepts %d; raise max_allowed_packet"
              .formatted(table.name(), bytes, limit));
    }
  }

  /** The database's own message is left out, because it may quote a value. */
  private String describe(SQLException e) {
    String message = String.valueOf(e.getMessage());
    String form = "(?i)column (['\"]+|`.*`\\.`)%s['\"` ]";
    String column =
        table.columns().stream()
            .map(Table.Column::name)
            .filter(
                name ->
                    Pattern.compile(form.formatted(Pattern.quote(name))).matcher(message).find())
            .findFirst()
            .map(name -> " in column " + name)
            .orElse("");
    return "table %s refuses the row: %s%s (error %s)"
        .formatted(
            table.name(),
            database.problem(e),
            column,
            e.getErrorCode() == 0 ? e.getSQLState() : e.getErrorCode());
  }
}
