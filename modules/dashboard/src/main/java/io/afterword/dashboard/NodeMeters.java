package io.afterword.dashboard;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.afterword.core.Listener.Ending;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;

/** One trigger's timers on this node. */
final class NodeMeters {
  private static final Duration[] BUCKETS =
      LongStream.of(
              5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 300_000,
              3_600_000)
          .mapToObj(Duration::ofMillis)
          .toArray(Duration[]::new);

  private final Timer call;
  private final Timer writeBack;
  private final Timer latency;

  NodeMeters(MeterRegistry registry, String trigger) {
    call = timer("call", "One call of the handler", trigger).register(registry);
    writeBack = timer("write.back", "One write-back transaction", trigger).register(registry);
    latency = timer("latency", "From a change's capture to its end", trigger).register(registry);
  }

  void called(long nanos) {
    call.record(nanos, NANOSECONDS);
  }

  void committed(List<Ending> endings, Instant began) {
    Instant now = Instant.now();
    writeBack.record(Duration.between(began, now));
    for (Ending ending : endings) {
      // The database's clock may be ahead, and a timer drops a negative time.
      Duration taken = Duration.between(ending.capturedAt(), now);
      latency.record(taken.isNegative() ? Duration.ZERO : taken);
    }
  }

  private static Timer.Builder timer(String name, String help, String trigger) {
    return Timer.builder("afterword." + name)
        .description(help)
        .tag("trigger", trigger)
        .serviceLevelObjectives(BUCKETS);
  }
}
