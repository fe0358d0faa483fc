package io.afterword.examples.replay;

import static java.util.stream.Collectors.joining;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.Handler;
import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.Trigger;
import io.afterword.core.operations.Difference;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Job;
import io.afterword.core.operations.JobRequest;
import io.afterword.core.operations.Jobs;
import java.io.PrintStream;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.UUID;
import javax.sql.DataSource;

/** Invoices get their tax from a handler with a bug, which a replay makes good. Runs on H2. */
public final class Demo {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final DataSource database;
  private final PrintStream out;

  /** Amounts are in cents. */
  public record Invoice(long id, long net) {}

  private Demo(DataSource database, PrintStream out) {
    this.database = database;
    this.out = out;
  }

  public static void main(String[] args) throws SQLException {
    run(System.out);
  }

  static void run(PrintStream out) throws SQLException {
    try (HikariDataSource database = new HikariDataSource()) {
      database.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
      new Demo(database, out).tell();
    }
  }

  private void tell() throws SQLException {
    execute("CREATE TABLE invoices (id BIGINT PRIMARY KEY, net BIGINT NOT NULL, tax BIGINT)");
    out.println("1. The tax is 20%, but the handler divides first, and loses the cents.");
    try (Afterword afterword =
        start(change -> Outcome.update("tax", change.row().net() / 100 * 20))) {
      execute("INSERT INTO invoices (id, net) VALUES (1, 1995), (2, 5000), (3, 450), (4, 1275)");
      afterword.drain(PATIENCE);
      execute("UPDATE invoices SET net = 2495 WHERE id = 1");
      execute("DELETE FROM invoices WHERE id = 4");
      afterword.drain(PATIENCE);
    }
    out.println("   Since then, invoice 1 was edited and invoice 4 deleted.");
    showInvoices();

    try (Afterword afterword =
        start(change -> Outcome.update("tax", change.row().net() * 20 / 100))) {
      Jobs jobs = afterword.operations().jobs();
      JobRequest replay = JobRequest.replay("tax", Filter.all());
      Jobs.Estimate estimate = jobs.estimate(replay);
      out.printf(
          "%n2. The fix is deployed. Replaying %s changes would make %s calls. A dry run:%n",
          estimate.changes(), estimate.calls());
      Job dryRun = jobs.await(jobs.start(replay.asDryRun()).id(), PATIENCE);
      jobs.differences(dryRun.id(), null, 100).items().stream()
          .map(Demo::describe)
          .sorted()
          .forEach(out::println);
      out.println("   It wrote nothing:");
      showInvoices();

      Job job = jobs.await(jobs.start(replay).id(), PATIENCE);
      out.printf("%n3. The replay is %s: %s%n", job.state(), job.endings());
      showInvoices();
    }
  }

  private Afterword start(Handler<Invoice> handler) {
    return Afterword.builder(database)
        .trigger(
            Trigger.named("tax", Invoice.class)
                .table("invoices")
                .watch("net")
                .writes("tax")
                .repeatable(true)
                .handle(handler))
        .start();
  }

  private static String describe(Difference difference) {
    return difference.columns().stream()
        .map(column -> " " + column.column() + " " + column.current() + " -> " + column.proposed())
        .collect(
            joining(",", "     invoice " + difference.key() + ": " + difference.verdict(), ""));
  }

  private void showInvoices() throws SQLException {
    try (Connection connection = database.getConnection();
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("SELECT id, net, tax FROM invoices ORDER BY id")) {
      while (rows.next()) {
        out.printf(
            "     invoice %s: net %s, tax %s%n", rows.getLong(1), rows.getLong(2), rows.getLong(3));
      }
    }
  }

  private void execute(String sql) throws SQLException {
    try (Connection connection = database.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }
}
