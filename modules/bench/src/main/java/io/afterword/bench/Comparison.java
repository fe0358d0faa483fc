package io.afterword.bench;

import static java.util.Objects.requireNonNull;

import io.afterword.fixtures.MariaDbServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Contenders that run in turn, round after round, under the same conditions. */
final class Comparison {
  private static final int LONG_RUN_SECONDS = 40;

  private final Rig rig;
  private final String title;
  private final Map<String, Trial> trials = new LinkedHashMap<>();
  private final List<String> jvmOptions = new ArrayList<>(List.of("-Xmx2g"));
  private boolean binaryLog;
  private boolean once;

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
    binaryLog = true;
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

  /** Runs the trials and prints their table. A contender that fails has no figures. */
  Results run() {
    Results results = new Results(title + (binaryLog ? ", binary log on" : ""));
    Map<String, Trial> remaining = new LinkedHashMap<>(trials);
    for (int round = 1; round <= rig.options().runs(); round++) {
      for (String contender : List.copyOf(remaining.keySet())) {
        if (!runAndRepeat(contender, round, results)) {
          remaining.remove(contender);
        }
      }
    }
    if (!results.isEmpty()) {
      rig.print(results.markdown());
    }
    return results;
  }

  private boolean runAndRepeat(String contender, int round, Results results) {
    String label = title + ": " + contender + ", run " + round;
    MariaDbServer server = rig.servers().get(binaryLog);
    long began = System.nanoTime();
    try {
      Map<String, Double> figures =
          Fork.run(requireNonNull(trials.get(contender)), server, jvmOptions(label));
      results.add(contender, figures);
      double seconds = Lab.secondsSince(began);
      System.err.printf("%s (%.0f s): %s%n", label, seconds, Results.inOneLine(figures));
      return rig.options().repeatLongRuns() || (!once && seconds < LONG_RUN_SECONDS);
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
