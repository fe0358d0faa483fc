package io.afterword.core.internal.holdup;

import io.afterword.core.spi.shared.Texts;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs an error's stack trace once, however many rows meet it. */
public final class TraceLog {
  private static final Logger LOG = LoggerFactory.getLogger(TraceLog.class);
  private static final long REMEMBER_NANOS = Duration.ofHours(1).toNanos();
  private static final int MAX_REMEMBERED = 1000;

  private final Map<List<Object>, Long> loggedAt = new HashMap<>();

  /** Errors are the same if they have one title, type and place, whatever their messages. */
  public void log(String title, Throwable error) {
    if (isNew(List.of(title, error.getClass().getName(), origin(error)))) {
      LOG.warn(title, error);
    } else {
      LOG.debug(title, error);
    }
  }

  private synchronized boolean isNew(List<Object> identity) {
    long now = System.nanoTime();
    Long last = loggedAt.get(identity);
    if (last != null && now - last < REMEMBER_NANOS) {
      return false;
    }
    loggedAt.values().removeIf(at -> now - at >= REMEMBER_NANOS);
    return loggedAt.size() < MAX_REMEMBERED && loggedAt.put(identity, now) == null;
  }

  private static String origin(Throwable error) {
    List<Throwable> causes = Texts.causes(error);
    Throwable root = causes.get(causes.size() - 1);
    StackTraceElement[] frames = root.getStackTrace();
    return root.getClass().getName() + (frames.length == 0 ? "" : " at " + frames[0]);
  }
}
