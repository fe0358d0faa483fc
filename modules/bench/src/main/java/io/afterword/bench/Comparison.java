package io.afterword.bench;

import static java.util.Objects.requireNonNull;

import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Contenders that run in turn, round after round, under the same conditions. */
final class Comparison {

  private final Rig rig;
  private final String title;
  private final Map<String, Trial> trials = new LinkedHashMap<>();
  private final List<String> jvmOptions = new ArrayList<>(List.of("-Xmx2g"));
  private boolean binaryLog;
  private boolean once;
  private @Nullable Trial preparation;

  private interface Launcher {
    Map<String, Double> run(Trial trial, List<String> jvmOptions);
  }

  Comparison(Rig rig, String title) {
    this.rig = rig;
    this.title = title;
  }

  Comparison add(String contender, Trial trial) {
    if (rig.options().includes(contender)) {
      trials.put(contender, trial);
    }
    return this;
  }

  /** Turns the binary log on, for every contender. */
  Comparison binaryLog() {
    binaryLog = !rig.options().postgres();
    return this;
  }

  Comparison jvmOptions(String... options) {
    jvmOptions.addAll(List.of(options));
    return this;
  }

  /** Runs each contender once, unless the command line gives the number of runs. */
  Comparison once() {
    once = true;
    return this;
  }

  /** Gives all runs one database, which this trial prepares, in place of an empty one each. */
  Comparison sharing(Trial preparation) {
    this.preparation = preparation;
    return this;
  }

  /** Runs the trials and prints their table. A contender that fails has no figures. */
  Results run() {
    Results results = new Results(title + (binaryLog ? ", binary log on" : ""));
    if (preparation == null) {
      runRounds(results, (trial, options) -> onNewDatabase(own -> Fork.run(trial, own, options)));
    } else if (!trials.isEmpty()) {
      runSharing(preparation, results);
    }
    if (!results.isEmpty()) {
      rig.print(results.markdown());
    }
    return results;
  }

  private void runSharing(Trial preparation, Results results) {
    onNewDatabase(
        shared -> {
          Fork.run(preparation, shared, jvmOptions);
          runRounds(results, (trial, options) -> Fork.run(trial, shared, options));
          return results;
        });
  }

  private <T> T onNewDatabase(Function<TestDatabase, T> work) {
    return rig.servers().onNewDatabase(binaryLog, work);
  }

  private void runRounds(Results results, Launcher launcher) {
    Set<String> remaining = new LinkedHashSet<>(trials.keySet());
    for (int round = 1; round <= rig.options().runs(); round++) {
      for (String contender : List.copyOf(remaining)) {
        if (!runOne(contender, round, results, launcher)) {
          remaining.remove(contender);
        }
      }
    }
  }

  /** Returns whether the contender should run again. */
  private boolean runOne(String contender, int round, Results results, Launcher launcher) {
    String label = title + ": " + contender + ", run " + round;
    long began = System.nanoTime();
    try {
      Map<String, Double> figures =
          launcher.run(requireNonNull(trials.get(contender)), jvmOptions(label));
      results.add(contender, figures);
      double seconds = Lab.secondsSince(began);
      System.err.printf("%s (%.0f s): %s%n", label, seconds, Results.inOneLine(figures));
      return rig.options().runsGiven() || !once;
    } catch (IOException | RuntimeException e) {
      results.remove(contender);
      rig.failed(label, e);
      return false;
    }
  }

  private List<String> jvmOptions(String label) throws IOException {
    List<String> options = new ArrayList<>(jvmOptions);
    if (rig.options().jfr()) {
      Path folder = Path.of(System.getProperty("afterword.root", "."), "modules/bench/target/jfr");
      String name = label.replace(",", "").replaceAll("\\W+", "-").toLowerCase(Locale.ROOT);
      Path file = Files.createDirectories(folder).resolve(name + ".jfr");
      options.add("-XX:StartFlightRecording=settings=profile,filename=" + file);
      options.add("-Xlog:jfr+startup=off");
      System.err.println("Recording to " + file);
    }
    return options;
  }
}
