package io.afterword.acceptance;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Writes changes while one fault follows another, then audits. */
public final class Chaos {
  /** How long work may stand still before health must say so. */
  private static final Duration LONGEST_SILENCE = Duration.ofSeconds(20);

  private final Servers servers;
  private final Scene scene;
  private final Bank bank;
  private final Instances instances;
  private final Evidence evidence;
  private final Consumer<String> progress;
  private final long began = System.nanoTime();

  private Chaos(
      Servers servers,
      Scene scene,
      Bank bank,
      Instances instances,
      Evidence evidence,
      Consumer<String> progress) {
    this.servers = servers;
    this.scene = scene;
    this.bank = bank;
    this.instances = instances;
    this.evidence = evidence;
    this.progress = progress.andThen(evidence::note);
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
    List<Fault> faults = Fault.schedule(numbers[1], numbers[2]);
    System.out.println(
        "Faults: " + faults.stream().collect(groupingBy(fault -> fault, TreeMap::new, counting())));
    boolean passed = false;
    try {
      passed = run(numbers[0], faults, numbers[2], System.out::println).passed();
    } catch (Pace.Stuck e) {
      // The run has said why.
    }
    System.out.println(passed ? "Passed" : "FAILED");
    System.exit(passed ? 0 : 1);
  }

  /** Each fault strikes during its share of the changes. A run that fails leaves its evidence. */
  static Audit run(int changes, List<Fault> faults, long seed, Consumer<String> progress)
      throws IOException, InterruptedException {
    Evidence evidence = new Evidence();
    try (Servers servers = new Servers();
        Scene scene = new Scene(servers.database(), seed, Math.max(400, changes / 5));
        Bank bank = new Bank(servers.database(), seed);
        Instances instances =
            new Instances(
                List.of(servers.engineUrl(), scene.service().url(), bank.url()), evidence)) {
      return new Chaos(servers, scene, bank, instances, evidence, progress)
          .judge(changes, faults, seed);
    }
  }

  private Audit judge(int changes, List<Fault> faults, long seed)
      throws IOException, InterruptedException {
    boolean passed = false;
    try {
      strikeAll(changes, faults, seed);
      Audit audit = scene.finish(Pace.PATIENCE);
      bank.audit(Pace.PATIENCE, audit.findings());
      report("audited, with %,d payments by callback".formatted(bank.paid()));
      progress.accept(audit.toString());
      passed = audit.passed();
      return audit;
    } catch (RuntimeException e) {
      progress.accept("Stopped: " + e.getMessage() + ". Health: " + instances.reports());
      throw e;
    } finally {
      if (!passed) {
        progress.accept("The evidence is in " + evidence.save(scene, instances, servers));
      }
    }
  }

  private void strikeAll(int changes, List<Fault> faults, long seed) throws InterruptedException {
    instances.start(1);
    scene.stalls().start(instances::reportsOn, LONGEST_SILENCE);
    Pace pace = new Pace(scene, instances, changes / (faults.size() + 1), seed);
    Strikes strikes = new Strikes(scene, bank, servers, instances, pace);
    for (int i = 0; i < faults.size(); i++) {
      report("%3d %s".formatted(i + 1, faults.get(i)));
      pace.advance();
      strikes.strike(faults.get(i));
    }
    report("finishing");
    scene.writers().allow(changes);
    pace.await("the last writes", () -> scene.writers().committed() >= changes);
  }

  private void report(String step) {
    long seconds = Duration.ofNanos(System.nanoTime() - began).toSeconds();
    progress.accept(
        "%4d s, %,9d written, %,9d calls: %s"
            .formatted(seconds, scene.writers().committed(), scene.service().callCount(), step));
  }
}
