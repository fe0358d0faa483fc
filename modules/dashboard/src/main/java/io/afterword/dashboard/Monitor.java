package io.afterword.dashboard;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.afterword.core.operations.TriggerStatus;
import io.afterword.core.spi.shared.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor.DiscardPolicy;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the triggers' status every few seconds. Probes, scrapes and open pages all get the latest
 * reading, so they add no load to the database and never wait for it.
 */
final class Monitor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);
  private static final Duration HISTORY = Duration.ofMinutes(5);
  private static final Duration PATIENCE = Duration.ofSeconds(10);
  private static final long MIN_PAUSE_MILLIS = 2000;
  private static final long MAX_PAUSE_MILLIS = 15_000;

  /** Readings that are slow twice running, as of a large backlog, are taken less often. */
  private static final int PAUSE_PER_WORK = 50;

  private final Supplier<List<TriggerStatus>> source;
  private final Consumer<Reading> onReading;
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, Threads.named("monitor"), new DiscardPolicy());
  private final AtomicBoolean started = new AtomicBoolean();
  private final Deque<Reading> history = new ArrayDeque<>();
  private volatile Reading latest = Reading.NONE;
  private volatile @Nullable Instant askedAt;
  private long previousMillis;

  Monitor(Supplier<List<TriggerStatus>> source, Consumer<Reading> onReading) {
    this.source = source;
    this.onReading = onReading;
    timer.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  void start() {
    if (started.compareAndSet(false, true)) {
      timer.execute(this::poll);
    }
  }

  Reading latest() {
    Instant asked = askedAt;
    return asked != null && latest.failure() == null && asked.plus(PATIENCE).isBefore(Instant.now())
        ? latest.failed("no answer within " + PATIENCE.toSeconds() + " s")
        : latest;
  }

  /** The successful readings of the last minutes, oldest first. */
  List<Reading> history() {
    synchronized (history) {
      return List.copyOf(history);
    }
  }

  /** Takes a reading now. */
  synchronized void read() {
    askedAt = Instant.now();
    try {
      List<TriggerStatus> statuses = source.get();
      latest = latest.next(Instant.now(), statuses);
      onReading.accept(latest);
    } catch (RuntimeException | Error e) {
      LOG.debug("Reading the status failed", e);
      latest = latest.failed(String.valueOf(e.getMessage()));
    } finally {
      askedAt = null;
    }
  }

  /** No interrupt, which could close the file of an embedded database. */
  @Override
  public void close() {
    timer.shutdown();
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void poll() {
    Instant began = Instant.now();
    read();
    Reading reading = latest;
    long pause = 0;
    if (reading.failure() == null) {
      long millis = Duration.between(began, reading.at()).toMillis();
      pause = Math.min(millis, previousMillis) * PAUSE_PER_WORK;
      previousMillis = millis;
      synchronized (history) {
        history.removeIf(old -> old.at().plus(HISTORY).isBefore(began));
        history.add(reading);
      }
    }
    timer.schedule(
        this::poll, Math.max(MIN_PAUSE_MILLIS, Math.min(MAX_PAUSE_MILLIS, pause)), MILLISECONDS);
  }
}
