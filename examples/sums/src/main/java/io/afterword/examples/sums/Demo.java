package io.afterword.examples.sums;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordException;
import io.afterword.core.Installation;
import java.io.PrintStream;
import java.net.URI;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import me.tongfei.progressbar.ConsoleProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;

/**
 * One row, then 10,000 rows with a crash half-way. Runs on H2, or on another database with {@code
 * --url}.
 */
public final class Demo {
  private static final int ROWS = 10_000;
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final DataSource database;
  private final URI service;
  private final PrintStream out;

  private Demo(DataSource database, URI service, PrintStream out) {
    this.database = database;
    this.service = service;
    this.out = out;
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length != 0 && (arguments.length != 2 || !arguments[0].equals("--url"))) {
      System.err.println("Usage: bin/demo [--url JDBC_URL]");
      System.exit(2);
    }
    try {
      System.exit(
          run(arguments.length == 0 ? "jdbc:h2:mem:demo" : arguments[1], System.out) ? 0 : 1);
    } catch (SQLException | AfterwordException e) {
      System.err.println(e.getMessage());
      System.exit(1);
    }
  }

  /** Whether every row was written once. The demo's table and trigger are removed afterwards. */
  static boolean run(String url, PrintStream out) throws Exception {
    try (HikariDataSource pool = Application.pool(url);
        SlowService service = new SlowService(Application.SERVICE_DELAY)) {
      Demo demo = new Demo(pool, service.uri(), out);
      demo.execute(Application.TABLE);
      boolean right = demo.tell();
      Installation.in(pool).uninstall("demo_sum", true);
      demo.execute("DROP TABLE demo_sums");
      return right;
    }
  }

  private boolean tell() throws SQLException, InterruptedException {
    Afterword first = Application.start(database, service);
    execute("INSERT INTO demo_sums (id, a, b) VALUES (0, 34, 78)");
    out.println(
        "Inserted 34 and 78.  At once:     total = " + value("SELECT total FROM demo_sums"));
    awaitSums(1, done -> {});
    out.println(
        "The service answers. Soon after:  total = " + value("SELECT total FROM demo_sums"));

    out.printf(
        "%nInserting %,d rows. Each call takes %d ms.%n",
        ROWS, Application.SERVICE_DELAY.toMillis());
    execute(
        IntStream.rangeClosed(1, ROWS)
            .mapToObj(id -> "(%d, %d, %d)".formatted(id, id, id % 97))
            .collect(joining(",", "INSERT INTO demo_sums (id, a, b) VALUES ", "")));
    watch(ROWS / 2);
    first.halt();
    out.println(
        "Crash! The engine stopped with calls in flight. A new one takes over when its lease runs out.");
    Afterword second = Application.start(database, service);
    watch(ROWS);
    second.close();

    String wrong =
        value(
            "SELECT COUNT(*) FROM demo_sums WHERE total IS NULL OR total <> a + b OR writes <> 1");
    out.println(
        wrong.equals("0")
            ? "Every row has its sum, written exactly once."
            : wrong + " rows are WRONG.");
    return wrong.equals("0");
  }

  private void watch(int target) throws SQLException, InterruptedException {
    try (ProgressBar bar =
        new ProgressBarBuilder()
            .setTaskName("Summed")
            .setInitialMax(ROWS)
            .setStyle(ProgressBarStyle.ASCII)
            .setUpdateIntervalMillis(250)
            .hideEta()
            .setConsumer(new ConsoleProgressBarConsumer(out, 78))
            .build()) {
      awaitSums(target + 1, done -> bar.stepTo(done - 1L));
    }
  }

  private void awaitSums(int target, IntConsumer progress)
      throws SQLException, InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    for (int done = 0; done < target && System.nanoTime() - deadline < 0; progress.accept(done)) {
      Thread.sleep(50);
      done = Integer.parseInt(value("SELECT COUNT(total) FROM demo_sums"));
    }
  }

  private void execute(String sql) throws SQLException {
    try (Connection connection = database.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private String value(String sql) throws SQLException {
    try (Connection connection = database.getConnection();
        Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      return result.next() ? requireNonNullElse(result.getString(1), "NULL") : "no row";
    }
  }
}
