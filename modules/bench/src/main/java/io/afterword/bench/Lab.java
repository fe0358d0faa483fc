package io.afterword.bench;

import io.afterword.fixtures.TestDatabase;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** What a trial works with, in its own JVM: an empty database, and a place for its figures. */
final class Lab {
  static final String RATE = "rows/s";
  static final String SECONDS = "seconds";
  static final String HEAP = "live heap, MB";

  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private final TestDatabase database;
  private final Map<String, Double> figures = new LinkedHashMap<>();

  Lab(TestDatabase database) {
    this.database = database;
  }

  /** A database on the benchmark's MariaDB, dropped after the trial. Its URL holds the account. */
  TestDatabase database() {
    return database;
  }

  /** Reports one cell of this contender's row. The name, in ASCII, heads the column. */
  synchronized void report(String figure, double value) {
    figures.put(figure, value);
  }

  /** Collects garbage, and reports the most that any such call has found alive. */
  synchronized void sampleHeap() {
    System.gc();
    long used =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getType() == MemoryType.HEAP)
            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
            .sum();
    figures.merge(HEAP, used / 1e6, Math::max);
  }

  synchronized Map<String, Double> figures() {
    return new LinkedHashMap<>(figures);
  }

  /** The server's first process. */
  ProcessHandle server() throws IOException {
    String file =
        database.isPostgres()
            ? "current_setting('data_directory') || '/postmaster.pid'"
            : "@@pid_file";
    String pid = Files.readAllLines(Path.of(database.strings("SELECT " + file).get(0))).get(0);
    return ProcessHandle.of(Long.parseLong(pid.strip())).orElseThrow();
  }

  static double secondsSince(long nanoTime) {
    return (System.nanoTime() - nanoTime) / 1e9;
  }

  /** Tests a condition every 10 ms, and fails the trial if it stays false for five minutes. */
  static void await(String what, BooleanSupplier condition) {
    long began = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (secondsSince(began) > PATIENCE.toSeconds()) {
        throw new IllegalStateException("Gave up waiting for " + what);
      }
      LockSupport.parkNanos(10_000_000);
    }
  }

  /** Fails the trial unless a count is as expected. */
  static void expect(String what, long expected, long found) {
    if (expected != found) {
      throw new IllegalStateException(what + ": expected " + expected + ", found " + found);
    }
  }

  /** The value that this fraction of the values does not exceed. */
  static double percentile(double[] values, double fraction) {
    double[] sorted = Arrays.stream(values).sorted().toArray();
    return sorted[Math.max(0, (int) Math.ceil(fraction * sorted.length) - 1)];
  }

  static double cpuSeconds(ProcessHandle process) {
    return process.info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
  }
}
