package io.afterword.core.internal.delivery;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A trigger's transactions that wait for a connection, and may share its commit. */
final class TransactionQueue<T> {
  private final Executor threads;
  private final Consumer<T> start;
  private final Predicate<T> isWanted;
  private final Queue<T> waiting = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean awaitsThread = new AtomicBoolean();

  /**
   * @param start begins a commit with its first member, and takes more with {@link #poll}
   * @param isWanted false for one that is to be dropped
   */
  TransactionQueue(Executor threads, Consumer<T> start, Predicate<T> isWanted) {
    this.threads = threads;
    this.start = start;
    this.isWanted = isWanted;
  }

  void add(T transaction) {
    waiting.add(transaction);
    askForThread();
  }

  @Nullable T poll() {
    T next = waiting.poll();
    while (next != null && !isWanted.test(next)) {
      next = waiting.poll();
    }
    return next;
  }

  /** While any waits, one request is open, so that none waits behind a slow one. */
  private void askForThread() {
    if (!waiting.isEmpty() && awaitsThread.compareAndSet(false, true)) {
      threads.execute(this::work);
    }
  }

  private void work() {
    awaitsThread.set(false);
    T first = poll();
    askForThread();
    if (first != null) {
      start.accept(first);
    }
  }
}
