package io.afterword.core.internal.counters;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.Listener;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.store.CounterStore;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Counters;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts what this node's engine does, until the figures are published. */
public final class Meter implements Listener {
  private final Map<String, Map<String, Long>> unpublished = new HashMap<>();

  @Override
  public void committed(String trigger, List<Ending> endings, Instant began) {
    long now = Micros.of(Instant.now());
    long[] buckets = new long[Counters.BUCKETS];
    Map<RunStatus, Long> statuses = new EnumMap<>(RunStatus.class);
    long total = 0;
    for (Ending ending : endings) {
      long latency = Math.max(1, now - Micros.of(ending.capturedAt()));
      int bucket = Long.SIZE - Long.numberOfLeadingZeros((latency - 1) / 1000);
      buckets[Math.min(bucket, buckets.length - 1)]++;
      statuses.merge(ending.status(), 1L, Long::sum);
      total += latency;
    }
    synchronized (this) {
      statuses.forEach((status, count) -> add(trigger, status.name(), count));
      add(trigger, CounterStore.LATENCY_MICROS, total);
      for (int i = 0; i < buckets.length; i++) {
        if (buckets[i] > 0) {
          add(trigger, CounterStore.bucket(i), buckets[i]);
        }
      }
    }
  }

  @Override
  public void attemptFailed(String trigger, String changeId, int attempt, String error) {
    add(trigger, CounterStore.FAILED_ATTEMPTS, 1);
  }

  synchronized void add(String trigger, String name, long amount) {
    if (amount != 0) {
      unpublished.computeIfAbsent(trigger, each -> new HashMap<>()).merge(name, amount, Long::sum);
    }
  }

  /** Hands over a trigger's figures, and starts again from nothing. */
  synchronized Map<String, Long> take(String trigger) {
    return requireNonNullElse(unpublished.remove(trigger), Map.of());
  }
}
