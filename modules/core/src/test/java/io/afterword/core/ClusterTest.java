package io.afterword.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.JobRequest;
import io.afterword.core.operations.Jobs;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Several nodes in one JVM. The acceptance module kills and partitions real processes. */
class ClusterTest extends EngineCase {
  private static final ClusterSettings ANY_PORT = ClusterSettings.defaults().port(0);

  @Test
  void nodesThatStartTogetherFormOneClusterWhoseLimitsHoldOverAllOfIt() {
    Gauge single = Gauge.holding();
    Gauge few = Gauge.holding();
    Gauge paced = new Gauge();
    List<CompletableFuture<Afterword>> starting =
        IntStream.range(0, 3)
            .mapToObj(
                node ->
                    builder()
                        .cluster(ANY_PORT)
                        .trigger(single.trigger("single", node))
                        .settings("single", patient().concurrency(1))
                        .trigger(few.trigger("few", node))
                        .settings("few", patient().concurrency(5))
                        .trigger(paced.trigger("paced", node))
                        .settings("paced", settings().rate(20, Duration.ofSeconds(1))))
            .map(
                each ->
                    CompletableFuture.supplyAsync(each::start, task -> new Thread(task).start()))
            .toList();
    starting.forEach(node -> closing(node.join()::halt));
    for (String trigger : List.of("single", "few", "paced")) {
      eventually(() -> assertThat(mailboxesPerNode(trigger)).containsExactly(1L, 1L, 1L));
    }

    long began = System.nanoTime();
    insertRange(1, 90);
    eventually(() -> assertThat(few.inFlight).hasValue(5));
    eventually(() -> assertThat(single.inFlight).hasValue(1));
    awaitEveryNodeAsking("single concurrency");
    awaitEveryNodeAsking("few concurrency");
    single.release();
    few.release();
    eventually(() -> assertThat(db.runs()).isEqualTo(270));

    assertThat(single.most).hasValue(1);
    assertThat(few.most).hasValue(5);
    // A slow machine can only make a call later.
    for (int i = 0; i < 90; i++) {
      assertThat(Duration.ofNanos(paced.starts.get(i) - began))
          .isGreaterThanOrEqualTo(Duration.ofSeconds(i / 20));
    }
    for (Gauge gauge : List.of(single, few, paced)) {
      assertThat(gauge.starts).hasSize(90);
      assertThat(gauge.nodes).hasSize(3);
    }
  }

  @Test
  void oneNodeAnnouncesTheDeadLettersOfAll() {
    List<DeadLetterAlert> alerts = new CopyOnWriteArrayList<>();
    Trigger<Row> failing = sums().handle(change -> Outcome.fail("no")).alert(alerts::add);
    start(builder().cluster(ANY_PORT).trigger(failing));
    start(builder().cluster(ANY_PORT).trigger(failing));
    eventually(() -> assertThat(mailboxesPerNode("sum")).containsExactly(1L, 2L));
    insert(1, 1, 1);
    eventually(() -> assertThat(count("afterword_alert WHERE letters = 0")).isOne());

    insertRange(2, 100);
    eventually(() -> assertThat(count("afterword_alert WHERE letters = 99")).isOne());
    clock.advance(DeadLetterAlert.INTERVAL);
    eventually(() -> assertThat(count("afterword_alert WHERE letters = 0")).isOne());
    assertThat(alerts).extracting(DeadLetterAlert::count).containsExactly(1L, 99L);
  }

  @Test
  void aBackfillAndAReplayUseEveryNodeAndEachNodePrunesItsOwnHistory() {
    insertRange(1, 600);
    Set<Integer> nodes = ConcurrentHashMap.newKeySet();
    for (int node : List.of(0, 1)) {
      start(
          builder()
              .cluster(ANY_PORT)
              .trigger(
                  sums()
                      .repeatable(true)
                      .handle(
                          change -> {
                            nodes.add(node);
                            return hit(change);
                          })));
    }
    eventually(() -> assertThat(mailboxesPerNode("sum")).containsExactly(1L, 2L));

    Jobs jobs = engine.operations().jobs();
    jobs.await(jobs.start(JobRequest.backfill("sum")).id(), PATIENCE);
    jobs.await(jobs.start(JobRequest.replay("sum", Filter.all())).id(), PATIENCE);

    assertThat(count("sums WHERE hits = 2")).isEqualTo(600);
    assertThat(nodes).hasSize(2);
    clock.advance(Duration.ofDays(8));
    eventually(() -> assertThat(runs()).isEmpty());
  }

  @Test
  void aRollingDeploymentRunsEachTriggerWhereItsHandlerIsAndKeepsTheNewDefinition() {
    Gauge retired = new Gauge();
    Gauge added = new Gauge();
    Afterword old =
        start(
            builder()
                .cluster(ANY_PORT)
                .trigger(sums().handle(this::add))
                .trigger(retired.trigger("retired", 0)));
    Afterword lone = start(builder().trigger(retired.trigger("retired", 9)));
    Trigger<Row> redefined = sums().columns("hits").handle(this::add);
    start(builder().cluster(ANY_PORT).trigger(redefined).trigger(added.trigger("added", 1)));
    List<String> hooks = hooks();
    eventually(() -> assertThat(mailboxesPerNode("sum")).containsExactly(1L, 2L));
    assertThatThrownBy(
            builder().cluster(ANY_PORT).settings(settings().mailboxes(4)).trigger(redefined)::start)
        .hasMessageContaining("installed with 3 mailboxes, and now has 4");

    insertRange(1, 30);
    eventually(() -> assertThat(db.runs()).isEqualTo(90));
    assertThat(retired.nodes).containsExactly(0);
    assertThat(added.nodes).containsExactly(1);
    assertThat(lone.health().standingBy()).containsExactly("retired");
    String verified = "SELECT verified_at FROM afterword_trigger WHERE name = 'retired'";
    long examined = db.number(verified);
    eventually(() -> assertThat(db.number(verified)).isGreaterThan(examined));
    assertThat(hooks()).as("after the old node has looked for drift").isEqualTo(hooks);

    old.close();
    insertRange(31, 60);
    eventually(() -> assertThat(db.runs()).isEqualTo(180));
    assertThat(retired.nodes).containsExactlyInAnyOrder(0, 9);
    assertThat(retired.starts).hasSize(60);
    assertThat(calls).hasSize(60);
    assertThat(count("sums WHERE total = id + 1")).isEqualTo(60);
  }

  @Test
  void aClusterStandsByForAnUnclusteredInstance() {
    Gauge gauge = new Gauge();
    Afterword lone = start(gauge.trigger("shared", 9));
    start(builder().cluster(ANY_PORT).trigger(gauge.trigger("shared", 0)));
    eventually(() -> assertThat(engine.health().problems()).isEmpty());
    insertRange(1, 20);
    lone.drain(PATIENCE);
    assertThat(gauge.nodes).containsExactly(9);
    assertThat(engine.health().standingBy()).containsExactly("shared");

    lone.close();
    insertRange(21, 40);
    eventually(() -> assertThat(db.runs()).isEqualTo(40));
    assertThat(gauge.nodes).containsExactlyInAnyOrder(0, 9);
    assertThat(gauge.starts).hasSize(40);
  }

  @Test
  void aNodeWithAnotherKeyOrNoneCannotJoin(@TempDir Path folder) {
    ClusterSettings ours = ANY_PORT.keyFile(ClusterKeys.create(folder.resolve("ours")));
    ClusterSettings theirs = ANY_PORT.keyFile(ClusterKeys.create(folder.resolve("theirs")));
    Gauge gauge = new Gauge();
    start(builder().cluster(ours).trigger(gauge.trigger("keyed", 0)));
    List<Afterword> strangers =
        List.of(
            start(builder().cluster(theirs).trigger(gauge.trigger("keyed", 8))),
            start(builder().cluster(ANY_PORT).trigger(gauge.trigger("keyed", 9))));
    start(builder().cluster(ours).trigger(gauge.trigger("keyed", 1)));
    eventually(() -> assertThat(mailboxesPerNode("keyed")).containsExactly(1L, 2L));

    insertRange(1, 40);
    eventually(() -> assertThat(db.runs()).isEqualTo(40));
    assertThat(gauge.nodes).containsExactlyInAnyOrder(0, 1);
    assertThat(count("afterword_member WHERE joined")).isEqualTo(2);
    for (Afterword stranger : strangers) {
      eventually(
          () ->
              assertThat(stranger.health().problems())
                  .singleElement()
                  .asString()
                  .contains("same key"));
    }
  }

  @Test
  void handlerSlotsLimitTheCallsOfAllTriggersOnANode() {
    Gauge gauge = Gauge.holding();
    start(
        builder()
            .settings(patient())
            .handlerSlots(3)
            .trigger(gauge.trigger("a", 0))
            .trigger(gauge.trigger("b", 0)));
    insertRange(1, 40);
    eventually(() -> assertThat(gauge.inFlight).hasValue(3));
    eventually(() -> assertThat(count("afterword_outbox WHERE lane > 0")).isZero());
    gauge.release();
    drain();
    assertThat(gauge.starts).hasSize(80);
    assertThat(gauge.most).hasValue(3);
  }

  /** A call that a test holds does not time out. */
  private static TriggerSettings patient() {
    return settings().timeout(Duration.ofHours(1));
  }

  /** Once a node has renewed a claim in which it wanted more, it has acted on the answer. */
  private void awaitEveryNodeAsking(String limit) {
    String asking = "afterword_share WHERE name = '%s' AND wanted > 0".formatted(limit);
    eventually(() -> assertThat(count(asking)).isEqualTo(3));
    long latest = db.number("SELECT MAX(wanted_until) FROM " + asking);
    eventually(() -> assertThat(count(asking + " AND wanted_until > " + latest)).isEqualTo(3));
  }

  /** How many of a trigger's mailboxes each node owns, fewest first. */
  private List<Long> mailboxesPerNode(String trigger) {
    return db
        .strings(
            "SELECT COUNT(*) FROM afterword_mailbox WHERE node IS NOT NULL AND lane DIV ? = ? GROUP BY node ORDER BY 1",
            MailboxIds.MAX_COUNT,
            MailboxIds.triggerId(trigger))
        .stream()
        .map(Long::valueOf)
        .toList();
  }

  private List<String> hooks() {
    return db.strings(
        "SELECT CONCAT(created, action_statement) FROM information_schema.triggers WHERE trigger_schema = DATABASE() ORDER BY trigger_name");
  }

  /** A service that notes who called it, when, and how many at once. */
  private static final class Gauge {
    final AtomicInteger most = new AtomicInteger();
    final List<Long> starts = new CopyOnWriteArrayList<>();
    final Set<Integer> nodes = ConcurrentHashMap.newKeySet();
    final AtomicInteger inFlight = new AtomicInteger();
    private CountDownLatch released = new CountDownLatch(0);

    /** One whose calls last until it is released. */
    static Gauge holding() {
      Gauge gauge = new Gauge();
      gauge.released = new CountDownLatch(1);
      return gauge;
    }

    void release() {
      released.countDown();
    }

    Trigger<Row> trigger(String name, int node) {
      return Trigger.named(name)
          .table("sums")
          .handle(
              change -> {
                synchronized (this) {
                  starts.add(System.nanoTime());
                }
                nodes.add(node);
                most.accumulateAndGet(inFlight.incrementAndGet(), Math::max);
                released.await();
                inFlight.decrementAndGet();
                return Outcome.done();
              });
    }
  }
}
