package io.afterword.messaging;

import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.internal.holdup.Upkeep;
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

/** Repeats chores on one thread, which starts with the first. Each is safe beside other nodes'. */
final class Housekeeper implements Upkeep {
  private static final Topic FAILURES = new Topic(Holdups.NODE, Holdup.Kind.UPKEEP);
  private static final Duration PROMOTION_PAUSE = Duration.ofSeconds(1);

  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(Threads.named("housekeeper"));
  private final Map<String, Future<?>> chores = new HashMap<>();
  private final Holdups holdups = new Holdups();

  /** Replaces the subject's earlier chore. */
  synchronized void repeat(String subject, Duration pause, Runnable chore) {
    cancel(subject);
    chores.put(
        subject,
        thread.scheduleWithFixedDelay(
            () -> attempt(subject, chore),
            pause.toMillis(),
            pause.toMillis(),
            TimeUnit.MILLISECONDS));
  }

  /** Runs a chore once, as soon as the server is no longer read-only. */
  void afterPromotion(String subject, Schema schema, Runnable chore) {
    repeat(
        subject,
        PROMOTION_PAUSE,
        () -> {
          if (!schema.isReadOnly()) {
            chore.run();
            cancel(subject);
          }
        });
  }

  synchronized void cancel(String subject) {
    Future<?> chore = chores.remove(subject);
    if (chore != null) {
      chore.cancel(false);
    }
    holdups.withdraw(subject);
  }

  @Override
  public List<String> warnings() {
    holdups.log();
    return holdups.current().values().stream().map(Holdup::message).toList();
  }

  void close() {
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
