package io.afterword.core.internal.holdup;

import io.afterword.core.operations.Holdup;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What holds work up on this node. Whatever is stuck reports its cause here, and withdraws it when
 * it moves again. The log, health, status and timelines all show what this class holds: for each
 * trigger and kind, the latest cause.
 */
public final class Holdups {
  /** In place of a trigger's name, for what concerns the whole node. */
  public static final String NODE = "";

  private static final Logger LOG = LoggerFactory.getLogger(Holdups.class);

  /** Longer than a lease takes to go stale, so that a lost database is reported as that alone. */
  private static final Duration FAULT_PATIENCE = Duration.ofSeconds(5);

  private static final Duration LOCK_PATIENCE = Duration.ofSeconds(2);

  /** A failing mailbox that has moved to another node stops reporting, and withdraws nothing. */
  private static final long LAPSE_NANOS = Duration.ofSeconds(45).toNanos();

  /** A new cause gets a line in the log too, but causes can differ from row to row. */
  private static final long NEW_CAUSE_NANOS = Duration.ofMinutes(1).toNanos();

  private final Map<Object, Report> reports = new ConcurrentHashMap<>();
  private final Map<Topic, Line> logged = new HashMap<>();
  private final TraceLog traces = new TraceLog();
  private volatile long databaseLostAt = System.nanoTime();

  /** A kind of holdup of one trigger, or of the {@link #NODE}. */
  public record Topic(String trigger, Kind kind) {
    private static final Comparator<Topic> ORDER =
        Comparator.comparing(Topic::kind).thenComparing(Topic::trigger);

    /** A text about this topic, with the trigger's name before it. */
    public String label(String text) {
      return trigger.equals(NODE) ? text : "trigger " + trigger + ": " + text;
    }
  }

  /** The longs are {@link System#nanoTime}. */
  private record Report(
      Topic topic, String cause, Instant since, long firstAt, long lastAt, Duration patience) {
    Holdup holdup() {
      return new Holdup(topic.kind(), cause, since);
    }
  }

  private record Line(String cause, long nanoTime) {}

  /**
   * Notes why something is stuck, in place of what it reported before. What usually passes in a
   * moment, such as a lock, shows only once it has lasted.
   *
   * @param source what is stuck; sources are compared with {@code equals}
   */
  public void report(Object source, Topic topic, String cause) {
    report(source, topic, cause, Duration.ZERO);
  }

  /** The same for what is no holdup unless it lasts this long. */
  public void report(Object source, Topic topic, String cause, Duration ordinary) {
    Duration patience = Collections.max(List.of(ordinary, patience(topic.kind())));
    long now = System.nanoTime();
    String line = Texts.line(cause);
    if (topic.kind() == Kind.DATABASE) {
      databaseLostAt = now;
    }
    reports.compute(
        source,
        (same, earlier) ->
            earlier == null || !earlier.topic().equals(topic)
                ? new Report(topic, line, Instant.now(), now, now, patience)
                : new Report(topic, line, earlier.since(), earlier.firstAt(), now, patience));
  }

  /** Reports an error that will be tried again, and logs its trace unless it is the database's. */
  public void failed(Object source, Topic topic, String what, Throwable error) {
    report(source, topic, what + ": " + Texts.describe(error));
    if (Texts.causes(error).stream().noneMatch(SQLException.class::isInstance)) {
      traces.log(topic.label(what), error);
    }
  }

  /** Reports a state, which is its own source, or withdraws it if it has no cause. */
  public void set(String trigger, Kind kind, @Nullable String cause) {
    Topic topic = new Topic(trigger, kind);
    if (cause == null) {
      withdraw(topic);
    } else {
      report(topic, topic, cause);
    }
  }

  public void withdraw(Object source) {
    reports.remove(source);
  }

  /** How long ago a source last reported; null if it has no report. */
  public @Nullable Duration age(Object source) {
    Report report = reports.get(source);
    return report == null ? null : Duration.ofNanos(System.nanoTime() - report.lastAt());
  }

  public TraceLog traces() {
    return traces;
  }

  /** For work that an error has cut short, so that changes in memory may be stranded. */
  public void died(String what, Throwable error) {
    // Its class alone at first, since describing the error may fail in turn.
    set(NODE, Kind.THREAD_DIED, what + " ended with " + error.getClass().getName());
    try {
      set(NODE, Kind.THREAD_DIED, what + " ended with " + Texts.describe(error));
      traces.log("Afterword's " + what + " has died", error);
    } finally {
      log(); // The thread that would do so may be the one that died.
    }
  }

  /** The gravest first. */
  public SortedMap<Topic, Holdup> current() {
    long now = System.nanoTime();
    reports
        .values()
        .removeIf(each -> each.topic().kind() == Kind.ENGINE && now - each.lastAt() > LAPSE_NANOS);
    SortedMap<Topic, Holdup> current = new TreeMap<>(Topic.ORDER);
    reports.values().stream()
        .filter(report -> hasLasted(report, now))
        .sorted(Comparator.comparingLong(report -> report.lastAt() - now))
        .forEach(report -> current.merge(report.topic(), report.holdup(), Holdups::merge));
    return current;
  }

  /** A trigger's own holdups, and the node's. */
  public List<Holdup> of(String trigger) {
    Map<Kind, Holdup> byKind = new TreeMap<>();
    SortedMap<Topic, Holdup> current = current();
    current
        .keySet()
        .removeIf(topic -> !topic.trigger().equals(trigger) && !topic.trigger().equals(NODE));
    current.values().forEach(holdup -> byKind.merge(holdup.kind(), holdup, Holdups::merge));
    return List.copyOf(byKind.values());
  }

  /** Logs what has begun, changed or cleared since the last call. */
  public synchronized void log() {
    Map<Topic, Holdup> current = current();
    current.forEach(this::logIfNew);
    for (Topic topic : List.copyOf(logged.keySet())) {
      // A holdup that is still reported has not cleared, though a lost database may hide it.
      if (!current.containsKey(topic)
          && reports.values().stream().noneMatch(report -> report.topic().equals(topic))) {
        logged.remove(topic);
        LOG.info("Cleared: {}", topic.label(topic.kind().meaning()));
      }
    }
  }

  private void logIfNew(Topic topic, Holdup holdup) {
    long now = System.nanoTime();
    Line last = logged.get(topic);
    if (last == null
        || (!last.cause().equals(holdup.cause()) && now - last.nanoTime() > NEW_CAUSE_NANOS)) {
      logged.put(topic, new Line(holdup.cause(), now));
      if (topic.kind().isProblem()) {
        LOG.error("Held up: {}", topic.label(holdup.message()));
      } else {
        LOG.warn("Held up: {}", topic.label(holdup.message()));
      }
    }
  }

  /** One holdup of a kind: the later cause, since the earlier start. */
  public static Holdup merge(Holdup earlier, Holdup later) {
    return earlier.since().isBefore(later.since())
        ? new Holdup(later.kind(), later.cause(), earlier.since())
        : later;
  }

  /** Time without the database does not count, since everything fails then. */
  private boolean hasLasted(Report report, long now) {
    return report.patience().isZero()
        || Math.min(now - report.firstAt(), now - databaseLostAt) >= report.patience().toNanos();
  }

  private static Duration patience(Kind kind) {
    return switch (kind) {
      case CLUSTER, ENGINE, UPKEEP, WRITE_BACK -> FAULT_PATIENCE;
      case BLOCKED, HUNG_CALLS -> LOCK_PATIENCE;
      default -> Duration.ZERO;
    };
  }
}
