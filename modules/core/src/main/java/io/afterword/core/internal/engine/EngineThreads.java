package io.afterword.core.internal.engine;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.afterword.core.internal.delivery.JdbcThreads;
import io.afterword.core.internal.delivery.OpenWork;
import io.afterword.core.internal.delivery.Timing;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.spi.shared.Threads;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The engine's threads. Once closed, it drops new tasks silently, as a dead process would. */
final class EngineThreads {
  private static final Logger LOG = LoggerFactory.getLogger(EngineThreads.class);

  private final ExecutorService jdbc;
  private final ExecutorService transactions;
  private final ExecutorService handlers = Threads.forHandlers();
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(Threads.named("timer"));
  private final List<Thread> loops = new CopyOnWriteArrayList<>();
  private final Holdups holdups = new Holdups();
  private final OpenWork openWork = new OpenWork();
  private volatile boolean closed;

  /** One turn of a loop. */
  @FunctionalInterface
  interface Turn {
    /** Returns the pause before the next. */
    Duration run() throws SQLException;
  }

  EngineThreads(int connections) {
    jdbc = Executors.newFixedThreadPool(connections, Threads.named("jdbc"));
    int size = connections - 1;
    BlockingQueue<Runnable> queue = new LinkedBlockingQueue<>();
    transactions =
        new ThreadPoolExecutor(size, size, 0, SECONDS, queue, Threads.named("transaction")) {
          @Override
          protected void terminated() {
            openWork.end();
          }
        };
  }

  JdbcThreads jdbc() {
    return new JdbcThreads(quiet(jdbc), quiet(transactions), openWork);
  }

  /** Has a thread for every task; virtual where the JVM has them. */
  Executor handlers() {
    return quiet(handlers);
  }

  Timing timing(Clock clock) {
    return new Timing(
        clock,
        (micros, task) -> quiet(each -> later(micros, each)).execute(task),
        System::nanoTime,
        () -> ThreadLocalRandom.current().nextDouble());
  }

  Holdups holdups() {
    return holdups;
  }

  /** Repeats a turn on a thread of its own, which keeps the JVM alive until the engine stops. */
  void loop(String duty, Turn turn) {
    loop(duty, Kind.UPKEEP, turn);
  }

  /** The same, with the kind of holdup that it is when the turn keeps failing. */
  void loop(String duty, Kind failure, Turn turn) {
    Topic topic = new Topic(Holdups.NODE, failure);
    Thread thread = new Thread(() -> repeat(duty, topic, turn), "afterword-" + duty);
    thread.setUncaughtExceptionHandler((same, error) -> holdups.died(duty + " thread", error));
    thread.setDaemon(false);
    loops.add(thread);
    thread.start();
  }

  /** Only handlers are interrupted: an interrupt in the middle of I/O closes an H2 file. */
  void close() {
    closed = true;
    loops.forEach(LockSupport::unpark);
    timer.shutdownNow();
    handlers.shutdownNow();
    jdbc.shutdown();
    transactions.shutdown();
  }

  /** Waits briefly for statements that were under way at closing. */
  void awaitQuiet() {
    try {
      for (Thread loop : loops) {
        loop.join(2000);
      }
      if (!jdbc.awaitTermination(2, SECONDS) || !transactions.awaitTermination(2, SECONDS)) {
        LOG.warn("Stopping with statements still under way; they commit whole or not at all");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void repeat(String duty, Topic topic, Turn turn) {
    while (!closed) {
      Duration pause = Duration.ofMillis(500);
      try {
        pause = turn.run();
        holdups.withdraw(turn);
      } catch (Throwable e) {
        if (!closed) {
          holdups.failed(turn, topic, "the " + duty + " failed", e);
        }
      }
      if (!closed) {
        Thread.interrupted(); // Left set, it would end every pause at once.
        LockSupport.parkNanos(pause.toNanos());
      }
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // quiet() has wrapped the task, so it cannot fail.
  private void later(long micros, Runnable task) {
    timer.schedule(task, micros, TimeUnit.MICROSECONDS);
  }

  private Executor quiet(Executor executor) {
    return task -> {
      try {
        executor.execute(() -> runUnlessClosed(task));
      } catch (RejectedExecutionException e) {
        LOG.trace("Dropped a task, as the engine has stopped");
      }
    };
  }

  private void runUnlessClosed(Runnable task) {
    try {
      if (!closed) {
        task.run();
      }
    } catch (Throwable e) {
      holdups.died("task", e);
    }
  }
}
