package io.afterword.examples.dashboard;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordException;
import io.afterword.dashboard.Dashboard;
import io.afterword.dashboard.Metrics;
import java.io.PrintStream;
import java.sql.SQLException;

/** Runs the shop on H2 and serves its dashboard, until interrupted. */
public final class Demo {
  private Demo() {}

  public static void main(String[] arguments) throws SQLException {
    String options = String.join(" ", arguments);
    if (!options.matches("(--port \\d{1,5})?")) {
      System.err.println("Usage: bin/demo --dashboard [--port NUMBER]");
      System.exit(2);
    }
    try {
      run(options.isEmpty() ? Dashboard.DEFAULT_PORT : Integer.parseInt(arguments[1]), System.out);
    } catch (AfterwordException e) {
      System.err.println(e.getMessage());
      System.exit(1);
    }
  }

  private static void run(int port, PrintStream out) throws SQLException {
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl("jdbc:h2:mem:shop;DB_CLOSE_ON_EXIT=FALSE");
      Customers customers = new Customers(pool);
      customers.createTables();
      try (Metrics metrics = new Metrics(pool);
          Afterword afterword = Services.addTo(Afterword.builder(pool)).listener(metrics).start();
          Dashboard dashboard =
              Dashboard.builder(pool).engine(afterword).metrics(metrics).port(port).start()) {
        out.printf(
            """
            The dashboard is at %s

            Things to try:
              - Find row 7 of geocode, read why it has no coordinates, and retry it.
              - Watch the breaker of receipt open when the mail server goes down, every 90 s.
              - Pause charge, and see its backlog grow.
              - Backfill geocode: the addresses from 1001 on are older than the trigger.

            Ctrl-C stops it.
            """,
            dashboard.url());
        customers.shop(afterword.operations());
      }
    }
  }
}
