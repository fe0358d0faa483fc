package io.afterword.acceptance;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the times when a trigger owes write-backs, commits none, and health says nothing. */
final class StallWatch implements AutoCloseable {
  private static final long INTERVAL = Duration.ofMillis(400).toNanos();

  /** A look that was itself held up is no evidence about the time in between. */
  private static final long LONGEST_STEP = Duration.ofSeconds(1).toNanos();

  private final String url;
  private final List<Track> tracks = Arrays.stream(Duty.values()).map(Track::new).toList();
  private final List<String> unreported = new CopyOnWriteArrayList<>();
  private final AtomicLong verdicts = new AtomicLong();
  private @Nullable Thread thread;
  private volatile boolean stopped;

  private static final class Track {
    final Duty duty;
    long progress;
    long silentNanos;

    Track(Duty duty) {
      this.duty = duty;
    }
  }

  StallWatch(String url) {
    this.url = url + "&sessionVariables=max_statement_time=1&socketTimeout=5000";
  }

  /**
   * Starts watching.
   *
   * @param reported whether health now says that the trigger of this name is held up
   * @param limit how long it may be silent about a stall
   */
  void start(Predicate<String> reported, Duration limit) {
    thread = new Thread(() -> watch(reported, limit), "stall-watch");
    thread.start();
  }

  /** Rises whenever there are stalls, and each is reported or has been counted as unreported. */
  long verdicts() {
    return verdicts.get();
  }

  List<String> unreported() {
    return unreported;
  }

  @Override
  public void close() throws InterruptedException {
    stopped = true;
    if (thread != null) {
      thread.join();
    }
  }

  private void watch(Predicate<String> reported, Duration limit) {
    for (long before = System.nanoTime(); !stopped; ) {
      LockSupport.parkNanos(INTERVAL);
      long step = Math.min(LONGEST_STEP, System.nanoTime() - before);
      before = System.nanoTime();
      List<Track> stalled = tracks.stream().filter(this::isStalled).toList();
      for (Track track : tracks) {
        if (stalled.contains(track) && !reported.test(track.duty.trigger)) {
          noteSilence(track, step, limit);
        } else {
          track.silentNanos = 0;
        }
      }
      if (!stalled.isEmpty()
          && stalled.stream()
              .allMatch(track -> track.silentNanos == 0 || track.silentNanos >= limit.toNanos())) {
        verdicts.incrementAndGet();
      }
    }
  }

  private void noteSilence(Track track, long step, Duration limit) {
    boolean counted = track.silentNanos >= limit.toNanos();
    track.silentNanos += step;
    if (!counted && track.silentNanos >= limit.toNanos()) {
      unreported.add(
          "trigger %s, for %d s until %tT"
              .formatted(track.duty.trigger, limit.toSeconds(), System.currentTimeMillis()));
    }
  }

  /** No work gets done in a database that cannot be read, either. */
  private boolean isStalled(Track track) {
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement()) {
      long before = track.progress;
      track.progress = number(statement, track.duty.progressSql);
      return track.progress == before && number(statement, track.duty.owingSql) == 1;
    } catch (SQLException unreadable) {
      return true;
    }
  }

  private static long number(Statement statement, String sql) throws SQLException {
    try (ResultSet result = statement.executeQuery(sql)) {
      result.next();
      return result.getLong(1);
    }
  }
}
