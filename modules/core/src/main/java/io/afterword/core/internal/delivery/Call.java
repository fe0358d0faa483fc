package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.limit.Budget;
import io.afterword.core.internal.util.Micros;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One call of a handler. It ends once: by its answer, by its time-out, or by being given up. */
final class Call {
  final Caller<?> caller;
  final List<Delivery> deliveries;
  final Budget.Claim slot;

  /** Completes when its thread is free again. */
  final CompletableFuture<Boolean> returned = new CompletableFuture<>();

  private final long timeout;
  private final AtomicBoolean ended = new AtomicBoolean();
  private final ReplyClaim reply = new ReplyClaim();
  private final AtomicInteger untimed = new AtomicInteger();
  private volatile long deadline;
  private @Nullable Thread thread;
  private List<CompletionStage<?>> stages = List.of();

  Call(Caller<?> caller, List<Delivery> deliveries, Budget.Claim slot) {
    this.slot = slot;
    this.caller = caller;
    this.deliveries = deliveries;
    this.timeout = Micros.of(caller.pipeline().bound.settings().timeout()) * 1000;
    this.deadline = System.nanoTime() + this.timeout;
  }

  /** Time-outs follow real time, so that a test may move the clock during a call. */
  void keepAlive() {
    long now = System.nanoTime();
    deadline = now - reply.waitedNanos(now) + timeout;
  }

  /** See {@link io.afterword.internal.ReplyMemory}. */
  void whenRoom(long bytes, Executor executor, Runnable task) {
    reply.whenGranted(caller.pipeline().accounts.replies(bytes), bytes, executor, task);
  }

  /** Until {@link #keepAlive}, since waiting for the database uses no attempt. */
  void stopTime() {
    deadline = System.nanoTime() + Long.MAX_VALUE / 2;
  }

  /** Stops the time while the engine does this work for the handler, and then starts it again. */
  <V> CompletableFuture<V> untimed(CompletableFuture<V> work) {
    untimed.incrementAndGet();
    return work.whenComplete(
        (value, error) -> {
          keepAlive();
          untimed.decrementAndGet();
        });
  }

  /** Has a stage cancelled when the call is interrupted. */
  synchronized <S extends CompletionStage<?>> S cancelledWithIt(S stage) {
    List<CompletionStage<?>> more = new ArrayList<>(stages);
    more.add(requireNonNull(stage, "The step returned no stage"));
    stages = more;
    return stage;
  }

  boolean hasEnded() {
    return ended.get();
  }

  boolean isOverdue(long nanoTime) {
    return untimed.get() == 0 && nanoTime - reply.waitedNanos(nanoTime) - deadline > 0;
  }

  boolean isAbandoned() {
    return deliveries.stream().allMatch(delivery -> delivery.owner.isGone());
  }

  /** True for the one caller that may act on the deliveries. */
  boolean end() {
    boolean first = ended.compareAndSet(false, true);
    if (first) {
      reply.passTo(deliveries);
    }
    return first;
  }

  /** Runs the handler on this thread, which {@link #interrupt} reaches only meanwhile. */
  CompletionStage<?> run(Callable<CompletionStage<?>> handler) {
    synchronized (this) {
      thread = Thread.currentThread();
    }
    CompletionStage<?> started;
    try {
      started =
          ended.get()
              ? new CompletableFuture<>()
              : requireNonNull(handler.call(), "The handler returned no stage");
    } catch (Throwable e) {
      started = CompletableFuture.failedFuture(e);
    }
    synchronized (this) {
      thread = null;
      cancelledWithIt(started);
    }
    Thread.interrupted();
    if (ended.get()) {
      interrupt();
    }
    return started;
  }

  /** An error with the stack of the handler's thread; null if the handler has returned. */
  synchronized @Nullable TimeoutException whereItHangs() {
    if (thread == null) {
      return null;
    }
    TimeoutException hung = new TimeoutException("The handler had not returned");
    hung.setStackTrace(thread.getStackTrace());
    return hung;
  }

  void interrupt() {
    List<CompletionStage<?>> pending;
    synchronized (this) {
      if (thread != null) {
        thread.interrupt();
      }
      pending = stages;
    }
    pending.forEach(stage -> stage.toCompletableFuture().cancel(true));
  }
}
