package io.afterword.core.model;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.core.model.ReferenceModel.Life;
import io.afterword.fixtures.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;

/** Makes random writes to the table and to the model alike, and compares the two. */
final class Application {
  private static final int KEYS = 8;

  private final TestDatabase db;
  private final ReferenceModel model;
  private final Random random;
  private final List<String> trace;
  private final List<String> columns =
      new ArrayList<>(List.of("id", "a", "c", "g", "n", "x", "y", "hits"));
  private long writes;

  Application(TestDatabase db, ReferenceModel model, Random random, List<String> trace) {
    this.trace = trace;
    this.db = db;
    this.model = model;
    this.random = random;
    db.execute(
        "CREATE TABLE items (id INT PRIMARY KEY, a INT, c INT, g INT, n INT, x BIGINT, y BIGINT, hits INT)");
    db.execute(
        "CREATE TABLE ledger (n %s PRIMARY KEY, entry BIGINT)"
            .formatted(db.isPostgres() ? "SERIAL" : "INT AUTO_INCREMENT"));
  }

  /** Returns what the write must have captured. Few values make it likely that one comes back. */
  Optional<ReferenceModel.Entry> write() throws SQLException {
    long key = random.nextInt(random.nextBoolean() ? 2 : KEYS);
    long free = random.nextInt(KEYS);
    long n = ++writes;
    int dice = random.nextInt(100);
    Life row = model.rows.getOrDefault(key, new Life());
    Map<String, Long> after = new TreeMap<>(row.values);
    String sql;
    if (dice == 0) {
      db.execute("TRUNCATE TABLE items");
      model.truncate();
      trace.add("TRUNCATE");
      return Optional.empty();
    } else if (after.isEmpty()) {
      after.putAll(Map.of("id", key, "a", small(), "c", small(), "g", small(), "n", n, "hits", 0L));
      sql =
          "INSERT INTO items (%s) VALUES (%s)"
              .formatted(
                  String.join(", ", after.keySet()),
                  after.values().stream().map(String::valueOf).collect(joining(", ")));
    } else if (dice < 8) {
      after.clear();
      sql = "DELETE FROM items WHERE id = " + key;
    } else {
      edit(after, model.rows.containsKey(free) ? key : free, n);
      sql =
          "UPDATE items SET %s WHERE id = %s"
              .formatted(
                  columns.stream()
                      .map(column -> column + " = " + after.get(column))
                      .collect(joining(", ")),
                  key);
    }
    boolean commits = random.nextInt(20) > 0;
    try (Connection writer = db.dataSource().getConnection();
        Statement statement = writer.createStatement()) {
      writer.setAutoCommit(false);
      statement.execute(sql);
      if (commits) {
        writer.commit();
      }
      writer.rollback();
    }
    trace.add(commits ? sql : "rolled back");
    return commits ? model.write(row, after) : Optional.empty();
  }

  void addColumn(String name) {
    db.execute("ALTER TABLE items ADD " + name + " INT DEFAULT 7");
    db.execute("ALTER TABLE items ALTER COLUMN " + name + " SET DEFAULT NULL");
    columns.add(name);
    for (Life row : model.rows.values()) {
      row.values = new TreeMap<>(row.values);
      row.values.put(name, 7L);
    }
  }

  void compare() {
    List<Map<String, Long>> table = new ArrayList<>();
    for (List<Object> values :
        db.rows("SELECT " + String.join(", ", columns) + " FROM items ORDER BY id")) {
      Map<String, Long> row = new TreeMap<>();
      for (int i = 0; i < values.size(); i++) {
        if (values.get(i) instanceof Number number) {
          row.put(columns.get(i), number.longValue());
        }
      }
      table.add(row);
    }
    assertThat(table)
        .as("the table is as the rule says")
        .isEqualTo(model.rows.values().stream().map(row -> row.values).toList());
    assertThat(db.strings("SELECT entry FROM ledger ORDER BY n"))
        .as("each effect ran once")
        .isEqualTo(model.ledger.stream().map(String::valueOf).toList());
  }

  private void edit(Map<String, Long> row, long newKey, long n) {
    if (random.nextInt(4) > 0) {
      row.put("n", n);
      row.put(List.of("a", "a", "a", "c", "g").get(random.nextInt(5)), small());
    }
    if (random.nextInt(6) == 0) {
      row.put("id", newKey);
    }
    for (String column : ReferenceModel.WRITES) {
      int dice = random.nextInt(14);
      if (dice == 0) {
        row.remove(column);
      } else if (dice == 1) {
        row.put(column, -100 - n);
      }
    }
  }

  private long small() {
    return random.nextInt(3);
  }
}
