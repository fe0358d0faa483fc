package io.afterword.core.internal.operations;

import io.afterword.core.internal.engine.Node;
import io.afterword.core.internal.engine.Station;
import io.afterword.core.internal.operations.FigureStore.Gauge;
import io.afterword.core.internal.sql.Session;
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
final class Publisher {
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  /**
   * Holdups are written again this often, since a failover or a restore may bring older ones back.
   */
  private static final long REWRITE_NANOS = Duration.ofSeconds(30).toNanos();

  private final Node node;
  private final Meter meter;
  private final FigureStore figures;
  private final Map<Integer, Gauge> published = new HashMap<>();
  private final Map<Integer, Written> written = new HashMap<>();

  private record Written(List<Holdup> holdups, long nanoTime) {}

  Publisher(Node node, Meter meter) {
    this.node = node;
    this.meter = meter;
    this.figures = new FigureStore(node.facilities().stores().dialect());
  }

  synchronized Duration publish() throws SQLException {
    for (Station station : node.stations()) {
      publishHoldups(station);
      Gauge gauge =
          new Gauge(
              station.mailroom().map(mailroom -> mailroom.courier().running()).orElse(0),
              station.dispatcher().isBreakerOpen(),
              station.binding().settings().manual());
      Map<String, Long> amounts = new TreeMap<>(meter.take(station.name()));
      try {
        if (!amounts.isEmpty() || !gauge.equals(published.getOrDefault(station.id(), Gauge.IDLE))) {
          node.facilities().database().direct(session -> write(session, station, gauge, amounts));
        }
      } finally {
        amounts.forEach((name, amount) -> meter.add(station.name(), name, amount));
      }
    }
    return INTERVAL;
  }

  private void publishHoldups(Station station) throws SQLException {
    List<Holdup> holdups =
        station.isHeld() ? node.facilities().holdups().of(station.name()) : List.of();
    Written last = written.get(station.id());
    long now = System.nanoTime();
    if (last == null
        ? !holdups.isEmpty()
        : !holdups.equals(last.holdups()) || now - last.nanoTime() > REWRITE_NANOS) {
      HoldupStore store = new HoldupStore(figures.dialect());
      node.facilities()
          .database()
          .run(session -> store.replace(session, station.id(), node.identity().node(), holdups));
      written.put(station.id(), new Written(holdups, now));
    }
  }

  /** Leaves in the map what it could not write. */
  private Gauge write(Session session, Station station, Gauge gauge, Map<String, Long> amounts)
      throws SQLException {
    for (Iterator<Map.Entry<String, Long>> each = amounts.entrySet().iterator(); each.hasNext(); ) {
      Map.Entry<String, Long> amount = each.next();
      figures.add(session, station.id(), amount.getKey(), amount.getValue());
      each.remove();
    }
    figures.set(session, station.id(), node.identity().node(), gauge);
    published.put(station.id(), gauge);
    return gauge;
  }
}
