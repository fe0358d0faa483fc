package io.afterword.examples.steps;

import io.afterword.core.Operations;
import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TestDatabase;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Kills the application between two steps, starts it again, and counts the calls. */
public final class Demo {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final List<String> SMALL_JVM =
      List.of("-Xmx200m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  private final TestDatabase db;
  private final PrintStream out;
  private final List<String> lines = new ArrayList<>();

  private Demo(TestDatabase db, PrintStream out) {
    this.db = db;
    this.out = out;
  }

  public static void main(String[] arguments) {
    System.exit(run(System.out) ? 0 : 1);
  }

  /** Whether each service was called once. */
  static boolean run(PrintStream out) {
    out.println("Starting a private MariaDB and the application ...");
    try (MariaDbServer server = MariaDbServer.start();
        TestDatabase db = server.newDatabase()) {
      return new Demo(db, out).tell();
    }
  }

  private boolean tell() {
    db.execute(Application.TABLE);
    try (JavaProcess first = start(PATIENCE)) {
      out.printf("%n1. An order is inserted. Its handler charges it, and then ships it.%n");
      db.execute("INSERT INTO orders (id, cents) VALUES (1, 2495)");
      show(first.awaitOutput("between the steps"));
    }
    out.printf("%n2. The process is killed with SIGKILL. The row is as it was:%n");
    showOrder();

    out.printf("%n3. A new process takes over, once the lease of the first has run out.%n");
    try (JavaProcess second = start(Duration.ZERO)) {
      if (!Operations.connect(db.dataSource()).history().await("checkout", PATIENCE, 1)) {
        throw new IllegalStateException("The order was not handled: " + second.output());
      }
      show(second);
    }
    showOrder();
    out.printf("%nCalls of the bank: %s. Of the carrier: %s.%n", calls("bank"), calls("carrier"));
    return calls("bank") == 1 && calls("carrier") == 1;
  }

  private JavaProcess start(Duration pause) {
    return JavaProcess.start(SMALL_JVM, Application.class, db.url(), "" + pause.toSeconds())
        .awaitOutput("ready");
  }

  private void show(JavaProcess process) {
    for (String line : process.output().lines().filter(each -> each.startsWith("> ")).toList()) {
      lines.add(line);
      out.println("     " + line.substring(2));
    }
  }

  private void showOrder() {
    out.printf(
        "     order 1: payment %s, parcel %s%n",
        db.strings("SELECT payment FROM orders").get(0),
        db.strings("SELECT parcel FROM orders").get(0));
  }

  private long calls(String service) {
    return lines.stream().filter(line -> line.startsWith("> " + service)).count();
  }
}
