package io.afterword.acceptance.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.acceptance.Audit;
import io.afterword.acceptance.Scene;
import io.afterword.acceptance.StandInService;
import io.afterword.core.ClusterKeys;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TcpProxy;
import io.afterword.fixtures.TestDatabase;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/**
 * Three JVMs with mutual TLS suffer one fault after another while writers keep writing. The chaos
 * audit judges the whole run at the end.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ClusterFaultsTest {
  private static final Duration PATIENCE = Duration.ofSeconds(90);
  private static final long MAILBOXES = 24;

  private final TestDatabase db = MariaDbServer.shared().newDatabase();
  private final Scene scene = new Scene(db, 6, 4000);
  private final ScheduledExecutorService load = Executors.newSingleThreadScheduledExecutor();

  /** In the order in which they joined. */
  private final List<NodeProcess> nodes = new ArrayList<>();

  @BeforeAll
  void startUnderLoad(@TempDir Path folder) {
    Path key = ClusterKeys.create(folder);
    scene.service().behave(Duration.ofMillis(300), 0);
    for (int i = 0; i < 3; i++) {
      nodes.add(new NodeProcess(scene, key));
    }
    nodes.get(0).start();
    eventually(() -> assertThat(incarnations()).hasSize(1));
    nodes.stream().skip(1).forEach(NodeProcess::start);
    load.scheduleAtFixedRate(
        () -> scene.writers().allow(scene.writers().committed() + 1),
        0,
        150,
        TimeUnit.MILLISECONDS);
  }

  @BeforeEach
  void awaitWholeCluster() {
    awaitSharedBy(nodes);
  }

  @AfterAll
  void nothingWasLostDoubledMisorderedOrStale() throws Exception {
    try (db;
        scene) {
      load.shutdownNow();
      Audit audit = scene.finish(PATIENCE);
      assertThat(audit.changes()).isPositive();
      assertThat(audit.passed()).as(audit.toString()).isTrue();
    } finally {
      for (NodeProcess node : nodes) {
        node.close();
      }
    }
  }

  @Test
  @Order(1)
  void aRollingRestartRepeatsNoCall() {
    long repeated = repeatedCalls();
    for (NodeProcess node : nodes) {
      node.jvm.signal("TERM");
      node.jvm.awaitExit();
      node.start();
      awaitSharedBy(nodes);
    }
    awaitBacklog();
    assertThat(repeatedCalls()).isEqualTo(repeated);
  }

  @Test
  @Order(2)
  void aSuspendedNodeIsReplacedInMidCallAndRejoinsWhenResumed() {
    NodeProcess node = nodes.get(1);
    outlast(node, () -> node.jvm.signal("STOP"), () -> node.jvm.signal("CONT"));
  }

  @Test
  @Order(3)
  void aNodeThatLosesTheDatabaseGivesUpItsMailboxesAndRejoins() {
    NodeProcess node = nodes.get(1);
    outlast(node, () -> node.database.silence(true), () -> heal(node.database));
  }

  @Test
  @Order(4)
  void twoNodesSurviveTheKillOfTheOldestAndOneSurvivesTheirPartition() {
    NodeProcess oldest = nodes.remove(0);
    List<NodeProcess> pair = List.copyOf(nodes);
    nodes.add(oldest);
    oldest.jvm.close();
    awaitSharedBy(pair);
    awaitBacklog();

    pair.forEach(node -> node.network.silence(true));
    eventually(() -> assertThat(incarnations()).hasSize(1));
    Set<String> survivor = incarnations().keySet();
    awaitSharedBy(pair.stream().filter(node -> survivor.contains(node.address())).toList());
    awaitBacklog();
    assertThat(incarnations().keySet()).isEqualTo(survivor);

    pair.forEach(node -> heal(node.network));
    awaitSharedBy(pair);
    pair.get(1).jvm.close();
    awaitSharedBy(pair.subList(0, 1));
    awaitBacklog();
    oldest.start();
    pair.get(1).start();
  }

  @Test
  @Order(5)
  void nodesThatAreAllKilledAndRestartedTogetherFormOneCluster() {
    nodes.forEach(node -> node.jvm.close());
    nodes.forEach(NodeProcess::start);
    Map<String, String> killed = incarnations();
    eventually(
        () -> assertThat(incarnations().values()).doesNotContainAnyElementsOf(killed.values()));
    awaitSharedBy(nodes);
    awaitBacklog();
  }

  /** The others do all the work during the fault, and the same JVM is back in after it. */
  private void outlast(NodeProcess node, Runnable fault, Runnable repair) {
    String before = incarnations().get(node.address());
    long repeated = repeatedCalls();
    fault.run();
    try {
      nodes.remove(node);
      awaitSharedBy(nodes);
      awaitBacklog();
    } finally {
      nodes.add(node);
      repair.run();
    }
    awaitSharedBy(nodes);
    assertThat(repeatedCalls()).as("calls were under way").isGreaterThan(repeated);
    assertThat(incarnations().get(node.address())).isNotEqualTo(before);
    assertThat(node.jvm.isAlive()).isTrue();
  }

  private static void heal(TcpProxy proxy) {
    proxy.silence(false);
    proxy.cut();
  }

  /** Waits until these nodes, and no others, own equal parts of the mailboxes. */
  private void awaitSharedBy(List<NodeProcess> owners) {
    Map<String, String> expected = new HashMap<>();
    owners.forEach(node -> expected.put(node.address(), String.valueOf(MAILBOXES / owners.size())));
    String sql =
        "SELECT m.address, COUNT(*) FROM afterword_mailbox b JOIN afterword_member m USING (node) WHERE m.joined GROUP BY m.node";
    eventually(() -> assertThat(pairs(sql)).isEqualTo(expected));
  }

  /** Waits until as many changes have ended as have been written so far. */
  private void awaitBacklog() {
    long changes = scene.changes();
    eventually(() -> assertThat(scene.runs()).isGreaterThanOrEqualTo(changes));
  }

  private Map<String, String> incarnations() {
    return pairs("SELECT address, incarnation FROM afterword_member WHERE joined");
  }

  private Map<String, String> pairs(String sql) {
    Map<String, String> pairs = new HashMap<>();
    db.rows(sql).forEach(row -> pairs.put(row.get(0).toString(), row.get(1).toString()));
    return pairs;
  }

  private long repeatedCalls() {
    List<StandInService.Call> calls = scene.service().calls();
    return calls.size() - new HashSet<>(calls).size();
  }

  private static void eventually(ThrowingRunnable assertion) {
    Awaitility.await().atMost(PATIENCE).untilAsserted(assertion);
  }
}
