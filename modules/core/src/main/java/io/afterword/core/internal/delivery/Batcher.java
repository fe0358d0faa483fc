package io.afterword.core.internal.delivery;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Works through a queue in batches that grow with the load; a lone item goes at once. */
final class Batcher<T> {
  private static final int MAX_COUNT = 2000;
  private static final long MAX_BYTES = 2 << 20;
  private static final int MAX_WORKERS = 2;
  private static final int BUSY_COUNT = 4;
  private static final long PAUSE_PER_ITEM = 30;
  private static final long MAX_PAUSE = 1000;

  private final Executor executor;
  private final @Nullable Timing pace;
  private final ToLongFunction<T> weight;
  private final Consumer<List<T>> action;
  private final Queue<T> queue = new ArrayDeque<>();
  private int workers;
  private int latestCount;

  Batcher(Executor executor, ToLongFunction<T> weight, Consumer<List<T>> action) {
    this(executor, weight, action, null);
  }

  /**
   * With a pace, a busy batcher waits up to a millisecond before each batch. That is for items
   * whose number the concurrency bounds, so that batches would not grow by themselves.
   */
  Batcher(
      Executor executor,
      ToLongFunction<T> weight,
      Consumer<List<T>> action,
      @Nullable Timing pace) {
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
      if (pace == null || latestCount < BUSY_COUNT) {
        executor.execute(this::work);
      } else {
        pace.after(
            Math.min(MAX_PAUSE, PAUSE_PER_ITEM * latestCount), () -> executor.execute(this::work));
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
