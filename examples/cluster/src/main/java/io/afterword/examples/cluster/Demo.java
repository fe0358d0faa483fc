package io.afterword.examples.cluster;

import io.afterword.core.Operations;
import io.afterword.core.operations.NodeStatus;
import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.Ports;
import io.afterword.fixtures.TestDatabase;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Starts three nodes, kills one in the middle of the work, and checks every row. */
public final class Demo {
  private static final int ROWS = 2000;
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final List<String> SMALL_JVM =
      List.of("-Xmx200m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  private final TestDatabase db;
  private final PrintStream out;
  private final List<JavaProcess> nodes = new ArrayList<>();

  private Demo(TestDatabase db, PrintStream out) {
    this.db = db;
    this.out = out;
  }

  public static void main(String[] arguments) throws InterruptedException {
    System.exit(run(System.out) ? 0 : 1);
  }

  /** Whether every row was written exactly once. */
  static boolean run(PrintStream out) throws InterruptedException {
    out.println("Starting a private MariaDB and three nodes, which find each other through it ...");
    try (MariaDbServer server = MariaDbServer.start();
        TestDatabase db = server.newDatabase()) {
      Demo demo = new Demo(db, out);
      try {
        return demo.show();
      } finally {
        demo.nodes.forEach(JavaProcess::close);
      }
    }
  }

  private boolean show() throws InterruptedException {
    db.execute(Node.TABLE);
    List<String> ports = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      ports.add(String.valueOf(Ports.free()));
      nodes.add(JavaProcess.start(SMALL_JVM, Node.class, db.url(), ports.get(i)));
    }
    nodes.forEach(node -> node.awaitOutput("ready"));
    Operations operations = Operations.connect(db.dataSource());
    showOwners(operations, 3);

    out.printf("%nInserting %,d rows; each sum takes 200 ms.%n", ROWS);
    db.execute("INSERT INTO sums (id, a, b) SELECT seq, seq, 7 FROM seq_1_to_" + ROWS);
    await(() -> done() >= ROWS / 5);
    nodes.get(0).close();
    long killedAt = System.nanoTime();
    out.printf("%,d are done. Killed the node on port %s with SIGKILL.%n", done(), ports.get(0));

    showOwners(operations, 2);
    out.printf(
        "The others took over its mailboxes after %.1f s, with %,d done.%n",
        (System.nanoTime() - killedAt) / 1e9, done());
    await(() -> done() == ROWS);
    long once = db.number("SELECT COUNT(*) FROM sums WHERE total = a + b AND writes = 1");
    out.printf("%n%,d of %,d rows have the right sum, written exactly once.%n", once, ROWS);
    return once == ROWS;
  }

  /** Waits until this many nodes share the 12 mailboxes equally, and lists them. */
  private void showOwners(Operations operations, int count) throws InterruptedException {
    await(
        () ->
            operations.nodes().stream().filter(node -> owned(node).size() == 12 / count).count()
                == count);
    operations.nodes().stream()
        .filter(node -> !owned(node).isEmpty())
        .forEach(node -> out.printf("  %s owns mailboxes %s%n", node.id(), owned(node)));
  }

  private static List<Integer> owned(NodeStatus node) {
    return node.mailboxes().getOrDefault("sum", List.of());
  }

  private long done() {
    return db.number("SELECT COUNT(total) FROM sums");
  }

  private void await(BooleanSupplier condition) throws InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException(
            "The cluster has stalled: " + nodes.stream().map(JavaProcess::output).toList());
      }
      Thread.sleep(100);
    }
  }
}
