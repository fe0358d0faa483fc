package io.afterword.messaging;

import io.afterword.core.internal.model.Threads;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats chores on one thread, which starts with the first. Each is safe beside other nodes'. */
final class Housekeeper {
  private static final Logger LOG = LoggerFactory.getLogger(Housekeeper.class);
  private static final Duration PROMOTION_PAUSE = Duration.ofSeconds(1);

  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(Threads.named("housekeeper"));
  private final Map<String, Future<?>> chores = new ConcurrentHashMap<>();

  /** Replaces the subject's earlier chore. */
  void repeat(String subject, Duration pause, Runnable chore) {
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

  void cancel(String subject) {
    Future<?> chore = chores.remove(subject);
    if (chore != null) {
      chore.cancel(false);
    }
  }

  void close() {
    thread.shutdownNow();
  }

  private void attempt(String subject, Runnable chore) {
    try {
      chore.run();
    } catch (RuntimeException | Error e) {
      if (!thread.isShutdown()) {
        LOG.warn("Upkeep of {} failed, and will be tried again: {}", subject, e.getMessage());
      }
    }
  }
}
