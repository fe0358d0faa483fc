package io.afterword.core.internal.counters;

import io.afterword.core.internal.engine.Node;
import io.afterword.core.internal.engine.TriggerRuntime;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.CounterStore;
import io.afterword.core.internal.store.CounterStore.Gauge;
import io.afterword.core.internal.store.HoldupStore;
import io.afterword.core.operations.Holdup;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Writes this node's figures to the database. It runs no statement while nothing changes. */
public final class CounterPublisher {
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  /**
   * Holdups are written again this often, since a failover or a restore may bring older ones back.
   */
  private static final long REWRITE_NANOS = Duration.ofSeconds(30).toNanos();

  private final Node node;
  private final Meter meter;
  private final CounterStore figures;
  private final Map<Integer, Gauge> published = new HashMap<>();
  private final Map<Integer, Written> written = new HashMap<>();

  private record Written(List<Holdup> holdups, long nanoTime) {}

  public CounterPublisher(Node node, Meter meter) {
    this.node = node;
    this.meter = meter;
    this.figures = new CounterStore(node.stores().dialect());
  }

  public synchronized Duration publish() throws SQLException {
    for (TriggerRuntime runtime : node.runtimes()) {
      publishHoldups(runtime);
      Gauge gauge =
          new Gauge(
              runtime
                  .mailboxGroup()
                  .map(mailboxGroup -> mailboxGroup.pipeline().running())
                  .orElse(0),
              runtime.dispatcher().isBreakerOpen(),
              runtime.bound().settings().manual());
      Map<String, Long> amounts = new TreeMap<>(meter.take(runtime.name()));
      try {
        if (!amounts.isEmpty() || !gauge.equals(published.getOrDefault(runtime.id(), Gauge.IDLE))) {
          node.stores().database().direct(session -> write(session, runtime, gauge, amounts));
        }
      } finally {
        amounts.forEach((name, amount) -> meter.add(runtime.name(), name, amount));
      }
    }
    return INTERVAL;
  }

  private void publishHoldups(TriggerRuntime runtime) throws SQLException {
    List<Holdup> holdups = runtime.isHeld() ? node.holdups().of(runtime.name()) : List.of();
    Written last = written.get(runtime.id());
    long now = System.nanoTime();
    if (last == null
        ? !holdups.isEmpty()
        : !holdups.equals(last.holdups()) || now - last.nanoTime() > REWRITE_NANOS) {
      HoldupStore store = new HoldupStore(figures.dialect());
      node.stores()
          .database()
          .run(session -> store.replace(session, runtime.id(), node.identity().node(), holdups));
      written.put(runtime.id(), new Written(holdups, now));
    }
  }

  /** Leaves in the map what it could not write. */
  private Gauge write(
      Session session, TriggerRuntime runtime, Gauge gauge, Map<String, Long> amounts)
      throws SQLException {
    for (Iterator<Map.Entry<String, Long>> each = amounts.entrySet().iterator(); each.hasNext(); ) {
      Map.Entry<String, Long> amount = each.next();
      figures.add(session, runtime.id(), amount.getKey(), amount.getValue());
      each.remove();
    }
    figures.set(session, runtime.id(), node.identity().node(), gauge);
    published.put(runtime.id(), gauge);
    return gauge;
  }
}
