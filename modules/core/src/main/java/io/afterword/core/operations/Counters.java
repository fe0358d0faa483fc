package io.afterword.core.operations;

import io.afterword.core.RunStatus;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * What all engines have done for a trigger since it was installed. The figures only grow, so a
 * chart takes {@link #since} of two readings. A crash can lose the last second's share.
 *
 * @param endings how many changes ended in each way
 * @param totalLatency the sum of the times from capture to ending
 * @param latencyBuckets item {@code i} counts the latencies above {@code bound(i - 1)}, up to
 *     {@code bound(i)}; the last counts all longer ones too
 */
public record Counters(
    Map<RunStatus, Long> endings,
    long failedAttempts,
    Duration totalLatency,
    List<Long> latencyBuckets) {
  public static final int BUCKETS = 28;

  /** 1 ms, 2 ms, 4 ms and so on. */
  public static Duration bound(int bucket) {
    return Duration.ofMillis(1L << bucket);
  }

  public long ended() {
    return endings.values().stream().mapToLong(Long::longValue).sum();
  }

  public long ended(RunStatus status) {
    return endings.getOrDefault(status, 0L);
  }

  /** What happened after an earlier reading. */
  public Counters since(Counters earlier) {
    Map<RunStatus, Long> more = new EnumMap<>(RunStatus.class);
    endings.forEach((status, count) -> more.put(status, count - earlier.ended(status)));
    return new Counters(
        more,
        failedAttempts - earlier.failedAttempts,
        totalLatency.minus(earlier.totalLatency),
        IntStream.range(0, BUCKETS)
            .mapToObj(i -> latencyBuckets.get(i) - earlier.latencyBuckets.get(i))
            .toList());
  }

  /** Empty if nothing has ended. */
  public Optional<Duration> meanLatency() {
    return ended() == 0 ? Optional.empty() : Optional.of(totalLatency.dividedBy(ended()));
  }

  /** The latency below which this share (0 to 1) of changes ended, interpolated in its bucket. */
  public Optional<Duration> latency(double share) {
    double rank = share * (double) ended();
    for (int i = 0; i < BUCKETS; i++) {
      double count = (double) latencyBuckets.get(i);
      if (count > 0 && rank <= count) {
        Duration lower = i == 0 ? Duration.ZERO : bound(i - 1);
        double width = (double) bound(i).minus(lower).toNanos();
        return Optional.of(lower.plusNanos((long) (width * rank / count)));
      }
      rank -= count;
    }
    return Optional.empty();
  }
}
