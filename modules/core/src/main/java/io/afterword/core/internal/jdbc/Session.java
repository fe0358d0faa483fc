package io.afterword.core.internal.jdbc;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A borrowed connection, with short ways to run statements. */
public final class Session {
  /** Begins a query that only prepares for the next statement of its text, whose result counts. */
  public static final String PREAMBLE = "SELECT /* preamble */ ";

  /** Stands for the rows in the statement of {@link #insertAll}. */
  public static final String ROWS = "{rows}";

  private static final int MAX_ROWS = 1000;
  private static final int MAX_BYTES = 1 << 20;
  private static final long SLOW_NANOS = 100_000_000;
  private static final Pattern CHANGES_NOTHING =
      Pattern.compile("SELECT (?!/\\*)|SET @|PREPARE |DEALLOCATE ");

  private final Connection connection;
  private final WriteGuard guard;
  private boolean mayWrite;

  /** A session whose writes are its caller's affair. */
  public Session(Connection connection) {
    this(connection, WriteGuard.NONE);
  }

  public Session(Connection connection, WriteGuard guard) {
    this.connection = connection;
    this.guard = guard;
  }

  /** A statement that finds or changes no row unless a condition, given as SQL, is true. */
  @FunctionalInterface
  public interface Conditional<T> {
    T run(String condition) throws SQLException;
  }

  /** Reads the current row of a result. */
  @FunctionalInterface
  public interface Reader<T> {
    T read(ResultSet row) throws SQLException;
  }

  public Connection connection() {
    return connection;
  }

  /** Asks the {@link WriteGuard}, unless it has answered for this session. */
  public void checkWritable() throws SQLException {
    if (!mayWrite) {
      guard.check(this);
      mayWrite = true;
    }
  }

  /** Has the guard asked once more, since a restore may have committed since its answer. */
  public void checkAgain() {
    mayWrite = false;
  }

  /**
   * As {@link #checkWritable} and then the query, but in one trip if the query meets a row at once.
   * A slow one may have decided its condition and then waited for a restore's locks.
   */
  public <T> T checkWritableIn(Conditional<T> query, Predicate<T> metRow) throws SQLException {
    if (!mayWrite) {
      LatestCommits.Proof proof = guard.proof();
      long began = System.nanoTime();
      Optional<T> result = attempt(query, guard.condition() + " AND " + proof.sql()).filter(metRow);
      if (result.isPresent()) {
        proof.found().run();
        mayWrite = System.nanoTime() - began < SLOW_NANOS;
        checkWritable();
        return result.get();
      }
      checkWritable();
    }
    return query.run("TRUE");
  }

  /**
   * A guarded UPDATE in one trip, for a time stamp. It does not ask for the proof of earlier
   * commits, whose rows it would lock, so the session's next write is still checked.
   */
  public int stamp(Conditional<Integer> update) throws SQLException {
    int rows = mayWrite ? 0 : writeIfWritable(update);
    return rows > 0 ? rows : update.run("TRUE");
  }

  /** The first try of {@link #stamp}. It changes no row where the guard might refuse. */
  public int writeIfWritable(Conditional<Integer> update) throws SQLException {
    return mayWrite ? update.run("TRUE") : attempt(update, guard.condition()).orElse(0);
  }

  /** Empty if a table is missing, which is for the guard to judge. */
  private <T> Optional<T> attempt(Conditional<T> statement, String condition) throws SQLException {
    mayWrite = true;
    try {
      return Optional.of(statement.run(condition));
    } catch (SQLException e) {
      if (!Fault.isMissingTable(e)) {
        throw e;
      }
      return Optional.empty();
    } finally {
      mayWrite = false;
    }
  }

  /** Numbers for an IN list. */
  public static String list(Collection<Long> numbers) {
    return numbers.stream().map(String::valueOf).collect(joining(",", "(", ")"));
  }

  /** Placeholders for an IN list or a row of values. */
  public static String marks(int count) {
    return "(" + "?,".repeat(count - 1) + "?)";
  }

  /** Runs statements that have no parameters, without waiting for each other where possible. */
  public void execute(String... statements) throws SQLException {
    for (String sql : statements) {
      before(sql);
    }
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      if (statements.length == 1) {
        statement.execute(statements[0]);
        return;
      }
      for (String sql : statements) {
        statement.addBatch(sql);
      }
      statement.executeBatch();
    }
  }

  public int update(String sql, @Nullable Object... parameters) throws SQLException {
    before(sql);
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      return SendBuffers.send(
          bind(statement, Arrays.asList(parameters)),
          () ->
              skipsPreamble(statement, sql)
                  ? statement.getUpdateCount()
                  : statement.executeUpdate());
    }
  }

  /** Runs one statement for each list of parameters. Not every driver counts the rows. */
  public int updateEach(String sql, List<? extends List<?>> rows) throws SQLException {
    if (rows.isEmpty()) {
      return 0;
    }
    before(sql);
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      long bytes = 0;
      for (List<?> row : rows) {
        bytes += bind(statement, row);
        statement.addBatch();
      }
      return Arrays.stream(SendBuffers.send(bytes, statement::executeBatch)).sum();
    }
  }

  /** Completes {@code INSERT INTO t (...)} with many rows, in statements of bounded size. */
  public void insert(String head, List<? extends List<?>> rows) throws SQLException {
    insertAll(head + " VALUES " + ROWS, rows);
  }

  /** The same for a whole statement that has {@link #ROWS} in it. */
  public void insertAll(String sql, List<? extends List<?>> rows) throws SQLException {
    for (List<? extends List<?>> chunk : chunks(rows)) {
      String marks =
          String.join(",", Collections.nCopies(chunk.size(), marks(chunk.get(0).size())));
      update(sql.replace(ROWS, marks), chunk.stream().flatMap(List::stream).toArray());
    }
  }

  /**
   * The same at half the cost, for a plain INSERT into one of our tables: by default Connector/J
   * sends such a batch as one binary command, which the server need not parse.
   */
  public void insertInBulk(String head, List<? extends List<?>> rows) throws SQLException {
    for (List<? extends List<?>> chunk : chunks(rows)) {
      updateEach(head + " VALUES " + marks(chunk.get(0).size()), chunk);
    }
  }

  public <T> List<T> query(String sql, Reader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      long bytes = bind(statement, Arrays.asList(parameters));
      try (ResultSet result =
          SendBuffers.send(
              bytes,
              () ->
                  skipsPreamble(statement, sql)
                      ? statement.getResultSet()
                      : statement.executeQuery())) {
        List<T> rows = new ArrayList<>();
        while (result.next()) {
          rows.add(reader.read(result));
        }
        return rows;
      }
    }
  }

  public <T> Optional<T> first(String sql, Reader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    return query(sql, reader, parameters).stream().findFirst();
  }

  /** The row of a query that always has one. */
  public <T> T one(String sql, Reader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    return query(sql, reader, parameters).get(0);
  }

  /** A value from each row, sorted by a key from the same row. */
  public <K extends Comparable<K>, V> NavigableMap<K, V> map(
      String sql, Reader<K> key, Reader<V> value, @Nullable Object... parameters)
      throws SQLException {
    NavigableMap<K, V> map = new TreeMap<>();
    query(sql, row -> Map.entry(key.read(row), value.read(row)), parameters)
        .forEach(entry -> map.put(entry.getKey(), entry.getValue()));
    return map;
  }

  /** The first column of each row; NULL reads as 0. */
  public List<Long> numbers(String sql, @Nullable Object... parameters) throws SQLException {
    return query(sql, row -> row.getLong(1), parameters);
  }

  /** The first column of the first row; 0 if there is none. */
  public long number(String sql, @Nullable Object... parameters) throws SQLException {
    return first(sql, row -> row.getLong(1), parameters).orElse(0L);
  }

  /** If the text has a preamble, runs it all and moves on to the result that counts. */
  private static boolean skipsPreamble(PreparedStatement statement, String sql)
      throws SQLException {
    if (!sql.startsWith(PREAMBLE)) {
      return false;
    }
    statement.execute();
    statement.getMoreResults();
    return true;
  }

  private void before(String sql) throws SQLException {
    if (!mayWrite && !CHANGES_NOTHING.matcher(sql).lookingAt()) {
      checkWritable();
    }
  }

  private static List<List<? extends List<?>>> chunks(List<? extends List<?>> rows) {
    List<List<? extends List<?>>> chunks = new ArrayList<>();
    int start = 0;
    long bytes = 0;
    for (int end = 1; end <= rows.size(); end++) {
      bytes += SendBuffers.bytes(rows.get(end - 1));
      if (end - start == MAX_ROWS || bytes >= MAX_BYTES / 2 || end == rows.size()) {
        chunks.add(rows.subList(start, end));
        start = end;
        bytes = 0;
      }
    }
    return chunks;
  }

  /** Returns the size of what it bound. */
  private static long bind(PreparedStatement statement, List<?> parameters) throws SQLException {
    int index = 1;
    for (Object value : parameters) {
      // The common types skip the driver's search for a codec.
      if (value instanceof Long number) {
        statement.setLong(index++, number);
      } else if (value instanceof Integer number) {
        statement.setInt(index++, number);
      } else if (value instanceof String text) {
        statement.setString(index++, text);
      } else {
        statement.setObject(index++, value);
      }
    }
    return SendBuffers.bytes(parameters);
  }
}
