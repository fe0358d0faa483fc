package io.afterword.bench;

import static java.lang.Double.NaN;

import io.afterword.Outcome;
import io.afterword.core.Afterword;
import io.afterword.core.ClusterSettings;
import io.afterword.core.Trigger;
import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

final class ClusterWorkload implements Workload {
  private static final int SLOTS = 30;
  private static final int CALL_MILLIS = 100;
  private static final int MAILBOXES = 12;
  private static final String HANDOVER = "s from a leaving node's last call";
  private static final String FAILOVER = "s from SIGKILL";

  @Override
  public String about() {
    return "Lose the oldest node of a cluster, and add nodes whose handler slots are the limit";
  }

  @Override
  public void run(Rig rig) {
    Results losses =
        rig.compare("Until every mailbox of a lost node has written back again")
            .add(AfterwordContender.NAME, ClusterWorkload::loseNodes)
            .run();
    rig.atMost("Seconds from SIGKILL", losses.median(AfterwordContender.NAME, FAILOVER), 15, NaN);
    rig.atMost(
        "Seconds from a leaving node's last call",
        losses.median(AfterwordContender.NAME, HANDOVER),
        2,
        NaN);

    int rowsPerNode = rig.scaled(3000);
    Results rates =
        rig.compare("Nodes with %d handler slots each, and calls of %d ms", SLOTS, CALL_MILLIS)
            .add("1 node", lab -> drain(lab, 1, rowsPerNode))
            .add("3 nodes", lab -> drain(lab, 3, 3 * rowsPerNode))
            .run();
    rig.atLeast("3 nodes ÷ 1 node", rates.ratio("3 nodes", "1 node", Lab.RATE), 2.7, NaN);
  }

  private static void drain(Lab lab, int nodes, int rows) {
    Sums sums = new Sums(lab.database()).create();
    start(lab.database(), nodes);
    sums.fill(1, rows);
    long began = System.nanoTime();
    lab.report(Lab.RATE, rows / ((sums.awaitTotals(1, rows) - began) / 1e9));
    sums.verify(rows);
  }

  /** The oldest node also runs sharding's coordinator, so its loss is the slowest. */
  private static void loseNodes(Lab lab) {
    TestDatabase db = lab.database();
    Sums sums = new Sums(db).create();
    List<JavaProcess> nodes = start(db, 3);
    AtomicLong rows = new AtomicLong();
    Runnable trickle =
        () -> {
          sums.fill(rows.get() + 1, rows.addAndGet(10));
          LockSupport.parkNanos(40_000_000);
        };
    Lab.await("a warm cluster", () -> step(trickle) && rows.get() >= 600);

    nodes.get(0).signal("TERM");
    Lab.await("the node to leave", () -> step(trickle) && !nodes.get(0).isAlive());
    long lastCall = db.number("SELECT MAX(ended_at) FROM afterword_run WHERE summary = '0'");
    lab.report(HANDOVER, (awaitResumed(db, 0, trickle) - lastCall) / 1e6);

    Lab.await("an even spread", () -> step(trickle) && isEven(db, 2));
    long warm = rows.get() + 600;
    Lab.await("a steady cluster", () -> step(trickle) && rows.get() >= warm);
    long killedAt = System.currentTimeMillis() * 1000;
    nodes.get(1).close();
    lab.report(FAILOVER, (awaitResumed(db, 1, trickle) - killedAt) / 1e6);
    sums.awaitTotals(1, rows.get());
    sums.verify(rows.get());
  }

  /** When the last of the mailboxes that a node ever ran had a run by another node after its. */
  private static long awaitResumed(TestDatabase db, int node, Runnable trickle) {
    String resumed =
        """
        SELECT IF(COUNT(*) = COUNT(at), MAX(at), 0) FROM (
          SELECT MIN(r.ended_at) at FROM (
            SELECT lane, MAX(ended_at) last FROM afterword_run WHERE summary = ? GROUP BY lane) own
          LEFT JOIN afterword_run r ON r.lane = own.lane AND r.ended_at > own.last GROUP BY own.lane) lanes
        """;
    String name = String.valueOf(node);
    Lab.await("its mailboxes to resume", () -> step(trickle) && db.number(resumed, name) > 0);
    return db.number(resumed, name);
  }

  private static boolean step(Runnable trickle) {
    trickle.run();
    return true;
  }

  /** Starts nodes one by one, so that the first is the oldest. They end with the trial. */
  private static List<JavaProcess> start(TestDatabase db, int count) {
    List<JavaProcess> nodes = new ArrayList<>();
    while (nodes.size() < count) {
      String name = String.valueOf(nodes.size());
      nodes.add(
          JavaProcess.start(List.of("-Xmx512m"), Node.class, db.url(), name).awaitOutput("ready"));
      Lab.await("an even spread", () -> isEven(db, nodes.size()));
    }
    return nodes;
  }

  private static boolean isEven(TestDatabase db, int nodes) {
    return db.rows(
                "SELECT 1 FROM afterword_mailbox WHERE node IS NOT NULL GROUP BY node HAVING COUNT(*) = ?",
                MAILBOXES / nodes)
            .size()
        == nodes;
  }

  /** A node on default settings but for its slots. It signs each run with its name. */
  static final class Node {
    private Node() {}

    public static void main(String[] arguments) {
      Afterword.builder(new TestDatabase("cluster", arguments[0]).dataSource())
          .trigger(
              Trigger.named("sums", AfterwordContender.Sum.class)
                  .table("sums")
                  .writes("total")
                  .handle(
                      change -> {
                        Thread.sleep(CALL_MILLIS);
                        return Outcome.update("total", change.row().a() + change.row().b())
                            .withSummary(arguments[1]);
                      }))
          .handlerSlots(SLOTS)
          .cluster(ClusterSettings.defaults().port(0))
          .start();
      System.out.println("ready");
    }
  }
}
