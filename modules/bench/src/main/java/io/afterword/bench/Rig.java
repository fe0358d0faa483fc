package io.afterword.bench;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** What a workload works with: it sizes inputs, runs comparisons and judges their figures. */
final class Rig implements AutoCloseable {
  private final Options options;
  private final PrintStream out;
  private final Servers servers;
  private final Targets targets = new Targets();
  private final Chart chart = new Chart();
  private final List<String> failures = new ArrayList<>();

  Rig(Options options, PrintStream out) {
    this.options = options;
    this.out = out;
    this.servers = new Servers(options.postgres());
  }

  /** A size or a duration, multiplied by {@code --scale}; at least 1. */
  int scaled(int size) {
    return (int) Math.max(1, Math.round(size * options.scale()));
  }

  /** Begins a table. The title is a format, as for {@link String#format}. */
  @SuppressWarnings("AnnotateFormatMethod")
  Comparison compare(String title, Object... values) {
    return new Comparison(this, String.format(Locale.ROOT, title, values));
  }

  /** Judges a figure where more is better. NaN, from a contender that did not run, is left out. */
  void atLeast(String what, double measured, double must, double aim) {
    targets.add(what, measured, Targets.Bound.AT_LEAST, must, aim);
  }

  /** Judges a figure where less is better. Give NaN for a must or an aim that is not set. */
  void atMost(String what, double measured, double must, double aim) {
    targets.add(what, measured, Targets.Bound.AT_MOST, must, aim);
  }

  /** Prints a paragraph of Markdown. */
  void print(String markdown) {
    out.println(markdown.stripTrailing() + "\n");
  }

  Options options() {
    return options;
  }

  Servers servers() {
    return servers;
  }

  Chart chart() {
    return chart;
  }

  void failed(String what, Exception cause) {
    failures.add(what);
    System.err.println(what + " FAILED: " + cause);
  }

  void run(String name, Workload workload) {
    print("## " + name + "\n\n" + workload.about() + ".");
    long began = System.nanoTime();
    try {
      workload.run(this);
    } catch (Exception e) {
      failed(name, e);
    }
    if (!targets.isEmpty()) {
      print(targets.takeTable());
    }
    System.err.printf("%s took %.0f s%n", name, Lab.secondsSince(began));
  }

  /** Prints the conditions, writes the chart, and says whether every run succeeded. */
  boolean finish() throws IOException {
    print("## Conditions\n\n" + servers.describe() + " Scale " + options.scale() + ".");
    print("Figures are medians, with the lowest and the highest run in brackets.");
    failures.forEach(what -> print("**Failed:** " + what));
    if (options.chart() != null) {
      Files.writeString(options.chart(), chart.svg());
    }
    return failures.isEmpty();
  }

  @Override
  public void close() {
    servers.close();
  }
}
