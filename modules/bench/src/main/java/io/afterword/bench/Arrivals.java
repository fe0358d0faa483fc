package io.afterword.bench;

import static java.util.Objects.requireNonNull;

import io.afterword.core.Listener;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Notes when each row's write-back has committed. */
final class Arrivals implements Listener {
  private final Map<Long, Long> nanoTimes = new ConcurrentHashMap<>();

  @Override
  public void committed(String trigger, List<Ending> endings, Instant began) {
    endings.forEach(ending -> note(requireNonNull(ending.key().get("id", Long.class))));
  }

  void note(long id) {
    nanoTimes.put(id, System.nanoTime());
  }

  /** Waits for a row's write-back, and returns how long after this time it came. */
  double millisAfter(long nanoTime, long id) {
    Lab.await("the total of row " + id, () -> nanoTimes.containsKey(id));
    return (requireNonNull(nanoTimes.get(id)) - nanoTime) / 1e6;
  }
}
