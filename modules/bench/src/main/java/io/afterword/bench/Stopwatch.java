package io.afterword.bench;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** Measures time and processor time from the first call of a handler. */
final class Stopwatch {
  private record Reading(long nanoTime, double jvmCpu, double databaseCpu) {}

  private final Lab lab;
  private final ProcessHandle server;
  private final AtomicBoolean started = new AtomicBoolean();
  private final CompletableFuture<Reading> start = new CompletableFuture<>();

  Stopwatch(Lab lab) throws IOException {
    this.lab = lab;
    this.server = lab.server();
  }

  Adder startedBy(Adder adder) {
    return (id, a, b) -> {
      start();
      return adder.add(id, a, b);
    };
  }

  /** Only the first call counts. */
  void start() {
    if (!started.get() && started.compareAndSet(false, true)) {
      start.complete(read(System.nanoTime()));
    }
  }

  /** Reports the rate, and what each row cost, for work that ended at this time. */
  void stop(long nanoTime, long rows) {
    Reading first = requireNonNull(start.getNow(null), "No handler was called");
    Reading last = read(nanoTime);
    double seconds = (last.nanoTime() - first.nanoTime()) / 1e9;
    lab.report(Lab.RATE, rows / seconds);
    lab.report(Lab.SECONDS, seconds);
    lab.report("JVM CPU, us/row", (last.jvmCpu() - first.jvmCpu()) * 1e6 / rows);
    lab.report("Database CPU, us/row", (last.databaseCpu() - first.databaseCpu()) * 1e6 / rows);
  }

  private Reading read(long nanoTime) {
    // PostgreSQL has a process for each connection. Those that have ended are missed.
    double database =
        Lab.cpuSeconds(server)
            + server
                .children()
                .mapToDouble(
                    each -> each.info().totalCpuDuration().orElse(Duration.ZERO).toMillis() / 1e3)
                .sum();
    return new Reading(nanoTime, Lab.cpuSeconds(ProcessHandle.current()), database);
  }
}
