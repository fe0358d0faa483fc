package io.afterword.core.internal.delivery;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Works through a queue in batches that grow with the load; a lone item goes at once. */
final class Batcher {
  private static final int MAX_COUNT = 2000;
  private static final long MAX_BYTES = 2 << 20;
  private static final int MAX_WORKERS = 2;

  private final Executor executor;
  private final Consumer<List<Delivery>> action;
  private final Queue<Delivery> queue = new ArrayDeque<>();
  private int workers;

  Batcher(Executor executor, Consumer<List<Delivery>> action) {
    this.executor = executor;
    this.action = action;
  }

  synchronized void add(Delivery delivery) {
    queue.add(delivery);
    startWorker();
  }

  private void startWorker() {
    if (!queue.isEmpty()
        && (workers == 0 || (workers < MAX_WORKERS && queue.size() >= MAX_COUNT / 4))) {
      workers++;
      executor.execute(this::work);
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

  private synchronized List<Delivery> take() {
    List<Delivery> batch = new ArrayList<>();
    for (long bytes = 0; !queue.isEmpty() && batch.size() < MAX_COUNT && bytes < MAX_BYTES; ) {
      Delivery delivery = queue.remove();
      bytes += delivery.result == null ? 0 : delivery.result.weight();
      batch.add(delivery);
    }
    return batch;
  }
}
