package io.afterword.core.internal.store;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Counters;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The figures that nodes publish: totals that only grow, and what each node is doing now. */
public record CounterStore(Dialect dialect) {
  public static final String FAILED_ATTEMPTS = "FAILED_ATTEMPTS";
  public static final String LATENCY_MICROS = "LATENCY_MICROS";

  public record Gauge(int running, boolean breakerOpen, boolean manual) {
    public static final Gauge IDLE = new Gauge(0, false, false);
  }

  public record Totals(Counters counters, @Nullable Instant lastEnded) {}

  public static String bucket(int index) {
    return "LATENCY_BUCKET_" + index;
  }

  public void add(Session session, int trigger, String name, long amount) throws SQLException {
    String update =
        "UPDATE afterword_counter SET total = total + ?, changed_at = {now} WHERE trigger_id = ? AND name = ?";
    if (session.update(dialect.statement(update), amount, trigger, name) == 0) {
      String insert = "INSERT INTO afterword_counter VALUES (?, ?, ?, {now})";
      session.update(dialect.statement(insert), trigger, name, amount);
    }
  }

  public Totals totals(Session session, int trigger) throws SQLException {
    Map<String, Long> totals = new HashMap<>();
    Map<String, Instant> times = new HashMap<>();
    String sql = "SELECT name, total, changed_at FROM afterword_counter WHERE trigger_id = ?";
    session.query(
        sql,
        row -> {
          times.put(row.getString(1), Micros.instant(row.getLong(3)));
          return totals.put(row.getString(1), row.getLong(2));
        },
        trigger);
    Map<RunStatus, Long> endings = new EnumMap<>(RunStatus.class);
    for (RunStatus status : RunStatus.values()) {
      endings.put(status, totals.getOrDefault(status.name(), 0L));
    }
    return new Totals(
        new Counters(
            Collections.unmodifiableMap(endings),
            totals.getOrDefault(FAILED_ATTEMPTS, 0L),
            Duration.of(totals.getOrDefault(LATENCY_MICROS, 0L), ChronoUnit.MICROS),
            IntStream.range(0, Counters.BUCKETS)
                .mapToObj(i -> totals.getOrDefault(bucket(i), 0L))
                .toList()),
        times.get(LATENCY_MICROS));
  }

  public void set(Session session, int trigger, String node, Gauge gauge) throws SQLException {
    String sql =
        dialect.statement(
            "{upsert} afterword_gauge (trigger_id, node, running, breaker_open, is_manual) VALUES (?, ?, ?, ?, ?)");
    session.update(sql, trigger, node, gauge.running(), gauge.breakerOpen(), gauge.manual());
  }

  /** The sum over the live nodes. */
  public Gauge gauge(Session session, int trigger) throws SQLException {
    String sql =
        "SELECT running, breaker_open, is_manual FROM afterword_gauge g JOIN afterword_node n ON n.id = g.node WHERE trigger_id = ? AND ";
    Session.Reader<Gauge> reader =
        row -> new Gauge(row.getInt(1), row.getBoolean(2), row.getBoolean(3));
    List<Gauge> gauges = session.query(sql + NodeStore.alive(dialect), reader, trigger);
    return new Gauge(
        gauges.stream().mapToInt(Gauge::running).sum(),
        gauges.stream().anyMatch(Gauge::breakerOpen),
        gauges.stream().anyMatch(Gauge::manual));
  }

  public int dropGoneNodes(Session session, int trigger) throws SQLException {
    return session.update(
        "DELETE FROM afterword_gauge WHERE trigger_id = ? AND node NOT IN (SELECT id FROM afterword_node)",
        trigger);
  }
}
