package io.afterword.core.internal.operations;

import io.afterword.core.internal.engine.Node;
import io.afterword.core.internal.engine.Station;
import io.afterword.core.internal.operations.FigureStore.Gauge;
import io.afterword.core.internal.sql.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.TreeMap;

/** Writes this node's figures to the database. It runs no statement while nothing changes. */
final class Publisher {
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  private final Node node;
  private final Meter meter;
  private final FigureStore figures;
  private final Map<Integer, Gauge> published = new HashMap<>();

  Publisher(Node node, Meter meter) {
    this.node = node;
    this.meter = meter;
    this.figures = new FigureStore(node.facilities().stores().dialect());
  }

  synchronized Duration publish() throws SQLException {
    for (Station station : node.stations()) {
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
