package io.afterword.dashboard;

import io.afterword.core.RunStatus;
import io.afterword.core.operations.Counters;
import io.afterword.dashboard.Reading.Watched;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns readings of the cluster's counters into rates and latencies. */
final class Charts {
  /** Engines publish once a second, so a point spans several readings to even out the steps. */
  private static final int SPAN = 3;

  /** Rates are per second. A latency is null if nothing ended. */
  record Point(
      Instant at, double rate, double failures, @Nullable Duration p50, @Nullable Duration p99) {}

  private Charts() {}

  static List<Point> points(List<Reading> history, Predicate<String> triggers) {
    List<Point> points = new ArrayList<>();
    for (int i = 1; i < history.size(); i++) {
      Reading from = history.get(Math.max(0, i - SPAN));
      Reading to = history.get(i);
      double seconds = (double) Math.max(1, Duration.between(from.at(), to.at()).toMillis()) / 1000;
      Counters sum = sum(growth(from, to, triggers));
      points.add(
          new Point(
              to.at(),
              (double) sum.ended() / seconds,
              (double) sum.failedAttempts() / seconds,
              sum.latency(0.5).orElse(null),
              sum.latency(0.99).orElse(null)));
    }
    return points;
  }

  /** Leaves out a trigger that was installed, or installed anew, between the readings. */
  private static List<Counters> growth(Reading from, Reading to, Predicate<String> triggers) {
    List<Counters> growth = new ArrayList<>();
    for (Watched now : to.triggers().values()) {
      Watched before = from.triggers().get(now.status().name());
      if (before != null && triggers.test(now.status().name())) {
        growth.add(now.status().counters().since(before.status().counters()));
      }
    }
    growth.removeIf(counters -> counters.ended() < 0 || counters.failedAttempts() < 0);
    return growth;
  }

  private static Counters sum(List<Counters> all) {
    Map<RunStatus, Long> endings = new EnumMap<>(RunStatus.class);
    all.forEach(each -> each.endings().forEach((status, n) -> endings.merge(status, n, Long::sum)));
    return new Counters(
        endings,
        all.stream().mapToLong(Counters::failedAttempts).sum(),
        all.stream().map(Counters::totalLatency).reduce(Duration.ZERO, Duration::plus),
        IntStream.range(0, Counters.BUCKETS)
            .mapToObj(i -> all.stream().mapToLong(each -> each.latencyBuckets().get(i)).sum())
            .toList());
  }
}
