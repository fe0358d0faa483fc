package io.afterword.bench;

import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The job that every contender does: write {@code a + b} into {@code total}, in every row. */
record Sums(TestDatabase database, String table) {
  static final String WRITE_BACK = "UPDATE sums SET total = ? WHERE id = ?";

  private static final int ROWS_PER_FILL = 250_000;
  private static final int STALL_SECONDS = 90;

  Sums(TestDatabase database) {
    this(database, "sums");
  }

  Sums create() {
    database.execute(
        "CREATE TABLE "
            + table
            + " (id BIGINT PRIMARY KEY, a BIGINT NOT NULL, b BIGINT NOT NULL, total BIGINT)");
    return this;
  }

  static List<Sums> several(TestDatabase database, int tables) {
    return IntStream.range(0, tables)
        .mapToObj(i -> new Sums(database, "sums" + i).create())
        .toList();
  }

  void insert(long id) {
    database.execute("INSERT INTO " + table + " (id, a, b) VALUES (?, ?, ?)", id, 3 * id, id % 977);
  }

  /** Inserts the rows with these ids, both included, in bulk. */
  void fill(long first, long last) {
    for (long from = first; from <= last; from += ROWS_PER_FILL) {
      database.execute(
          "INSERT INTO %s (id, a, b) SELECT seq, seq * 7919 %% 100003, seq %% 977 FROM %s"
              .formatted(table, database.series(from, Math.min(last, from + ROWS_PER_FILL - 1))));
    }
    if (database.isPostgres()) {
      database.execute("ANALYZE " + table);
    }
  }

  /**
   * Waits until the rows with these ids have a total, reading each about once.
   *
   * @return the {@link System#nanoTime} at which they all had one
   */
  long awaitTotals(long first, long last) {
    String firstOpen =
        "SELECT id FROM "
            + table
            + " WHERE id BETWEEN ? AND ? AND total IS NULL ORDER BY id LIMIT 1";
    long next = first;
    long progressed = System.nanoTime();
    while (Lab.secondsSince(progressed) < STALL_SECONDS) {
      long asked = System.nanoTime();
      List<@Nullable String> found = database.strings(firstOpen, next, last);
      if (found.isEmpty()) {
        return asked;
      }
      long open = Long.parseLong(found.get(0));
      progressed = open > next ? asked : progressed;
      next = open;
      LockSupport.parkNanos(20_000_000);
    }
    throw new IllegalStateException("Row " + next + " of " + table + " never got its total");
  }

  /** Fails unless the table has this many rows, each with the right total. */
  void verify(long rows) {
    Lab.expect("Rows in " + table, rows, database.number("SELECT COUNT(*) FROM " + table));
    Lab.expect(
        "Rows with the right total",
        rows,
        database.number("SELECT COUNT(*) FROM " + table + " WHERE total = a + b"));
  }

  static void writeBack(DataSource pool, long id, long total) {
    try (Connection connection = pool.getConnection()) {
      writeBack(connection, id, total);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  static void writeBack(Connection connection, long id, long total) throws SQLException {
    try (PreparedStatement update = connection.prepareStatement(WRITE_BACK)) {
      update.setLong(1, total);
      update.setLong(2, id);
      update.executeUpdate();
    }
  }

  static long[] numbersIn(String text) {
    return Stream.of(text.split(" ")).mapToLong(Long::parseLong).toArray();
  }
}
