package io.afterword.examples.messaging;

import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** Runs one example on a MariaDB server of its own, which is removed afterwards. */
public final class Demo {
  static final Duration PATIENCE = Duration.ofMinutes(1);

  private Demo() {}

  public static void main(String[] arguments) throws Exception {
    Example example =
        switch (String.join(" ", arguments)) {
          case "queue" -> Invoices::run;
          case "stream" -> Students::run;
          case "uploads" -> Uploads::run;
          case "xml" -> Proteins::run;
          default -> null;
        };
    if (example == null) {
      System.err.println("Usage: bin/demo queue | stream | uploads | xml");
      System.exit(2);
      return;
    }
    try (MariaDbServer server = MariaDbServer.start();
        TestDatabase database = server.newDatabase()) {
      example.run(database);
    }
  }

  /** Prints a query with its rows in columns. */
  static void show(TestDatabase database, String query) {
    List<List<String>> rows =
        database.rows(query).stream()
            .map(row -> row.stream().map(value -> Objects.toString(value, "NULL")).toList())
            .toList();
    System.out.println("\n> " + query + (rows.isEmpty() ? "\n  (no rows)" : ""));
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < row.size(); i++) {
        int column = i;
        int width = rows.stream().mapToInt(each -> each.get(column).length()).max().orElse(0);
        line.append("  ").append(row.get(i)).append(" ".repeat(width - row.get(i).length()));
      }
      System.out.println(line.toString().stripTrailing());
    }
  }

  private interface Example {
    void run(TestDatabase database) throws Exception;
  }
}
