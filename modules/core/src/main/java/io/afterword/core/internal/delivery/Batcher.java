package io.afterword.core.internal.delivery;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;

/** Works through a queue in batches that grow with the load; a lone item goes at once. */
final class Batcher<T> {
  private static final int MAX_COUNT = 2000;
  private static final long MAX_BYTES = 2 << 20;
  private static final int MAX_WORKERS = 2;

  /**
   * Runs a batch now or a little later, given the size of the latest. A pause lets batches grow.
   */
  interface Pace {
    void start(int latestCount, Runnable batch);
  }

  private final Executor executor;
  private final Pace pace;
  private final ToLongFunction<T> weight;
  private final Consumer<List<T>> action;
  private final Queue<T> queue = new ArrayDeque<>();
  private int workers;
  private int latestCount;

  Batcher(Executor executor, ToLongFunction<T> weight, Consumer<List<T>> action) {
    this(executor, weight, action, (count, batch) -> batch.run());
  }

  Batcher(Executor executor, ToLongFunction<T> weight, Consumer<List<T>> action, Pace pace) {
    this.pace = pace;
    this.executor = executor;
    this.weight = weight;
    this.action = action;
  }

  synchronized void add(T item) {
    queue.add(item);
    startWorker();
  }

  private void startWorker() {
    if (!queue.isEmpty()
        && (workers == 0 || (workers < MAX_WORKERS && queue.size() >= MAX_COUNT / 4))) {
      workers++;
      if (queue.size() >= MAX_COUNT / 4) {
        executor.execute(this::work);
      } else {
        pace.start(latestCount, () -> executor.execute(this::work));
      }
    }
  }

  /** One batch for each task, so that other triggers get their turn on the executor. */
  private void work() {
    try {
      action.accept(take());
    } finally {
      synchronized (this) {
        workers--;
        startWorker();
      }
    }
  }

  private synchronized List<T> take() {
    List<T> batch = new ArrayList<>();
    for (long bytes = 0; !queue.isEmpty() && batch.size() < MAX_COUNT && bytes < MAX_BYTES; ) {
      T item = queue.remove();
      bytes += weight.applyAsLong(item);
      batch.add(item);
    }
    latestCount = batch.size();
    return batch;
  }
}
