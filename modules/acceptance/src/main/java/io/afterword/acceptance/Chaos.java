package io.afterword.acceptance;

import static java.util.stream.Collectors.groupingBy;

import io.afterword.fixtures.JavaProcess;
import io.afterword.fixtures.MariaDbServer;
import io.afterword.fixtures.TcpProxy;
import io.afterword.fixtures.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes changes while it kills the engine and the database and cuts connections, then audits. */
public final class Chaos {
  private static final Duration PATIENCE = Duration.ofSeconds(90);

  /** What can be done to the system. */
  public enum Fault {
    KILL_ENGINE,
    KILL_DATABASE,
    CUT_CONNECTIONS,
    LOSE_COMMIT_REPLY,
    CUT_BEFORE_COMMIT,
    LOSE_JOURNAL_WRITE
  }

  private final MariaDbServer server;
  private final TcpProxy proxy;
  private final Scene scene;
  private JavaProcess engine;

  private Chaos(MariaDbServer server, TcpProxy proxy, Scene scene) {
    this.server = server;
    this.proxy = proxy;
    this.scene = scene;
    this.engine = startEngine();
  }

  /** Takes the number of changes, the number of faults and a seed, each optional. */
  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 3
        || !Arrays.stream(arguments).allMatch(argument -> argument.matches("[1-9]\\d{0,8}"))) {
      System.err.println("Usage: bin/bench chaos [CHANGES [FAULTS [SEED]]]");
      System.exit(2);
    }
    int[] numbers = {1_000_000, 100, 1};
    Arrays.setAll(numbers, i -> i < arguments.length ? Integer.parseInt(arguments[i]) : numbers[i]);
    List<Fault> faults = faults(numbers[1], numbers[2]);
    System.out.println(
        "Faults: "
            + faults.stream()
                .collect(groupingBy(fault -> fault, TreeMap::new, Collectors.counting())));
    Audit audit = run(numbers[0], faults, numbers[2], System.out::println);
    System.out.println(audit + (audit.passed() ? "\nPassed" : "\nFAILED"));
    System.exit(audit.passed() ? 0 : 1);
  }

  /** Every kind in turn, in a seeded order. */
  public static List<Fault> faults(int count, long seed) {
    List<Fault> faults =
        new ArrayList<>(
            IntStream.range(0, count)
                .mapToObj(i -> Fault.values()[i % Fault.values().length])
                .toList());
    Collections.shuffle(faults, new Random(seed));
    return faults;
  }

  /** Each fault strikes after its share of the changes, while the engine is making calls. */
  public static Audit run(int changes, List<Fault> faults, long seed, Consumer<String> progress)
      throws Exception {
    try (MariaDbServer server =
            MariaDbServer.start(
                "--innodb-flush-log-at-trx-commit=2", "--innodb-buffer-pool-size=1G");
        TestDatabase database = server.newDatabase();
        TcpProxy proxy = new TcpProxy(server.port());
        Scene scene = new Scene(database, seed, Math.max(400, changes / 5))) {
      scene.writers().expectDatabaseKills();
      Chaos chaos = new Chaos(server, proxy, scene);
      try {
        Random random = new Random(seed);
        long share = changes / (faults.size() + 1);
        for (int i = 1; i <= faults.size(); i++) {
          scene.writers().allow(share * (i + 1));
          chaos.awaitCalls(
              Math.max(
                  scene.service().callCount() + 1, share * i - random.nextLong(share / 2 + 1)));
          chaos.strike(faults.get(i - 1));
          progress.accept(
              "%3d %-18s %,d changes written, %,d calls"
                  .formatted(
                      i,
                      faults.get(i - 1),
                      scene.writers().committed(),
                      scene.service().callCount()));
        }
        scene.writers().allow(changes);
        chaos.await(() -> scene.writers().committed() >= changes);
        database.dataSource().getHikariPoolMXBean().softEvictConnections();
        return scene.finish(PATIENCE);
      } finally {
        chaos.engine.close();
      }
    }
  }

  private void strike(Fault fault) throws InterruptedException {
    switch (fault) {
      case KILL_ENGINE -> {
        engine.close();
        engine = startEngine();
      }
      case KILL_DATABASE -> {
        server.kill();
        server.restart();
      }
      case CUT_CONNECTIONS -> proxy.cut();
      case LOSE_COMMIT_REPLY ->
          await(proxy.cutAt("INSERT INTO afterword_run.*COMMIT", true)::isDone);
      case CUT_BEFORE_COMMIT -> await(proxy.cutAt("DELETE t FROM.*COMMIT", false)::isDone);
      case LOSE_JOURNAL_WRITE ->
          await(proxy.cutAt("insert into `afterword_journal`.*COMMIT", true)::isDone);
    }
  }

  private JavaProcess startEngine() {
    String url =
        scene.database().url().replace(":" + server.port() + "/", ":" + proxy.port() + "/");
    return JavaProcess.start(ChaosEngine.JVM_OPTIONS, ChaosEngine.class, url, scene.service().url())
        .awaitOutput("ready");
  }

  private void awaitCalls(long count) throws InterruptedException {
    await(() -> scene.service().callCount() >= count);
  }

  /** Keeps a trickle of changes going, so that there is always something to strike. */
  private void await(BooleanSupplier condition) throws InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException(
            "The engine has not resumed by itself:\n" + engine.output());
      }
      scene.writers().allowMore(1);
      Thread.sleep(20);
    }
  }
}
