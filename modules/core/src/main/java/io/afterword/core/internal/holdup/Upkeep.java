package io.afterword.core.internal.holdup;

import io.afterword.core.Listener;
import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.operations.Holdup;
import io.afterword.core.spi.shared.Threads;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Repeats the chores of queues and streams, which need no engine, on one thread that starts with
 * the first. Each is safe beside other nodes'. Added as a listener, it has its say in that engine's
 * health.
 */
public final class Upkeep implements Listener {
  private static final Topic FAILURES = new Topic(Holdups.NODE, Holdup.Kind.UPKEEP);

  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(Threads.named("upkeep"));
  private final Map<String, Future<?>> chores = new HashMap<>();
  private final Holdups holdups = new Holdups();

  /** Replaces the subject's earlier chore. */
  public synchronized void repeat(String subject, Duration pause, Runnable chore) {
    cancel(subject);
    long millis = pause.toMillis();
    Runnable turn = () -> attempt(subject, chore);
    chores.put(subject, thread.scheduleWithFixedDelay(turn, millis, millis, TimeUnit.MILLISECONDS));
  }

  public synchronized void cancel(String subject) {
    Future<?> chore = chores.remove(subject);
    if (chore != null) {
      chore.cancel(false);
    }
    holdups.withdraw(subject);
  }

  /** What keeps failing, with its cause. Answers from memory. */
  public List<String> warnings() {
    holdups.log();
    return holdups.current().values().stream().map(Holdup::message).toList();
  }

  public void close() {
    thread.shutdownNow();
  }

  private void attempt(String subject, Runnable chore) {
    try {
      chore.run();
      holdups.withdraw(subject);
    } catch (RuntimeException | Error e) {
      failed(subject, e);
    }
    holdups.log();
  }

  private synchronized void failed(String subject, Throwable error) {
    if (!thread.isShutdown() && chores.containsKey(subject)) {
      holdups.failed(subject, FAILURES, "the upkeep of " + subject + " failed", error);
    }
  }
}
