package io.afterword.core.internal.delivery;

import io.afterword.core.internal.util.Micros;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;

/**
 * Lets handlers go on after one piece of database work for many of them. They share a thread, since
 * most only start their next request. If one blocks it, each of the rest gets its own.
 */
final class Continuations {
  private static final long PATIENCE = Micros.of(Duration.ofMillis(50));

  private final Pipeline<?> pipeline;
  private final Queue<Runnable> left;

  private Continuations(Pipeline<?> pipeline, List<Runnable> tasks) {
    this.pipeline = pipeline;
    this.left = new ConcurrentLinkedQueue<>(tasks);
  }

  static void run(Pipeline<?> pipeline, List<Runnable> tasks) {
    Continuations all = new Continuations(pipeline, tasks);
    pipeline.dispatcher.handlers.execute(() -> all.takeEach(Runnable::run));
    if (tasks.size() > 1) {
      all.watch(tasks.size());
    }
  }

  private void watch(int before) {
    pipeline
        .timing()
        .after(
            PATIENCE,
            () -> {
              int now = left.size();
              if (now == before) {
                takeEach(pipeline.dispatcher.handlers);
              } else if (now > 0) {
                watch(now);
              }
            });
  }

  private void takeEach(Executor executor) {
    for (Runnable task = left.poll(); task != null; task = left.poll()) {
      executor.execute(task);
    }
  }
}
