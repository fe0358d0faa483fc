package io.afterword.bench;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The command line. Unless it gives the number of runs, the wide surveys run once. */
record Options(
    List<String> workloads,
    int runs,
    boolean runsGiven,
    double scale,
    List<String> only,
    boolean jfr,
    boolean list,
    boolean postgres,
    @Nullable Path chart) {
  static final String USAGE =
      """
      Usage: bin/bench [WORKLOAD...] [OPTION...]
        --list            name the workloads; with none given, all of them run
        --runs N          runs of each contender; by default 3, or 1 in the wide surveys
        --scale F         multiply sizes and durations by F
        --only CONTENDER  run only contenders whose name contains this; can be repeated
        --server NAME     mariadb, or postgres for slow-service, drain, latency and writers
        --jfr             record each run with Flight Recorder, in modules/bench/target/jfr
        --chart FILE      write the headline results as SVG
      """;

  static Options parse(String... arguments) {
    List<String> workloads = new ArrayList<>();
    List<String> only = new ArrayList<>();
    Integer runs = null;
    double scale = 1;
    boolean jfr = false;
    boolean list = false;
    boolean postgres = false;
    Path chart = null;
    for (Iterator<String> rest = List.of(arguments).iterator(); rest.hasNext(); ) {
      String argument = rest.next();
      switch (argument) {
        case "--list", "--help" -> list = true;
        case "--jfr" -> jfr = true;
        case "--server" -> postgres = isPostgres(value(argument, rest));
        case "--runs" -> runs = (int) Math.ceil(positive(argument, rest));
        case "--scale" -> scale = positive(argument, rest);
        case "--only" -> only.add(value(argument, rest).toLowerCase(Locale.ROOT));
        case "--chart" -> chart = Path.of(value(argument, rest));
        default -> workloads.add(argument);
      }
    }
    return new Options(
        workloads,
        requireNonNullElse(runs, 3),
        runs != null,
        scale,
        only,
        jfr,
        list,
        postgres,
        chart);
  }

  boolean includes(String contender) {
    if (postgres && List.of(DebeziumContender.NAME, JobRunrContender.NAME).contains(contender)) {
      return false; // They are set up for MariaDB alone.
    }
    return only.isEmpty() || only.stream().anyMatch(contender.toLowerCase(Locale.ROOT)::contains);
  }

  private static boolean isPostgres(String server) {
    if (!server.matches("mariadb|postgres")) {
      throw new IllegalArgumentException("--server: expected mariadb or postgres, found " + server);
    }
    return server.equals("postgres");
  }

  private static String value(String option, Iterator<String> rest) {
    if (!rest.hasNext()) {
      throw new IllegalArgumentException(option + ": expected a value, found none");
    }
    return rest.next();
  }

  private static double positive(String option, Iterator<String> rest) {
    String text = value(option, rest);
    if (!text.matches("\\d*\\.?\\d+") || Double.parseDouble(text) == 0) {
      throw new IllegalArgumentException(option + ": expected a number above 0, found " + text);
    }
    return Double.parseDouble(text);
  }
}
