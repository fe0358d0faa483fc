package io.afterword.core.internal.counters;

import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mailbox.RunningTrigger;
import io.afterword.core.internal.store.CounterStore.Gauge;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.operations.Holdup;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Stores this node's counters and holdups. It runs no statement while nothing changes. */
public final class CounterPublisher {
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  /** Holdups are rewritten this often, since a failover or restore may bring older ones back. */
  private static final long REWRITE_NANOS = Duration.ofSeconds(30).toNanos();

  private final Stores stores;
  private final String node;
  private final List<RunningTrigger> triggers;
  private final Meter meter;
  private final Holdups holdups;
  private final Map<Integer, Gauge> published = new HashMap<>();
  private final Map<Integer, Written> written = new HashMap<>();

  private record Written(List<Holdup> holdups, long nanoTime) {}

  public CounterPublisher(
      Stores stores,
      String node,
      List<? extends RunningTrigger> triggers,
      Meter meter,
      Holdups holdups) {
    this.stores = stores;
    this.node = node;
    this.triggers = List.copyOf(triggers);
    this.meter = meter;
    this.holdups = holdups;
  }

  public synchronized Duration publish() throws SQLException {
    for (RunningTrigger trigger : triggers) {
      publishHoldups(trigger);
      int running = trigger.mailboxGroup().map(group -> group.pipeline().running()).orElse(0);
      boolean manual = trigger.bound().settings().manual();
      Gauge gauge = new Gauge(running, trigger.dispatcher().isBreakerOpen(), manual);
      Map<String, Long> amounts = new TreeMap<>(meter.take(trigger.name()));
      try {
        if (!amounts.isEmpty() || !gauge.equals(published.getOrDefault(trigger.id(), Gauge.IDLE))) {
          stores.database().runDirect(session -> write(session, trigger, gauge, amounts));
        }
      } finally {
        amounts.forEach((name, amount) -> meter.add(trigger.name(), name, amount));
      }
    }
    return INTERVAL;
  }

  private void publishHoldups(RunningTrigger trigger) throws SQLException {
    List<Holdup> current = trigger.isHeld() ? holdups.of(trigger.name()) : List.of();
    Written last = written.get(trigger.id());
    long now = System.nanoTime();
    if (last == null
        ? !current.isEmpty()
        : !current.equals(last.holdups()) || now - last.nanoTime() > REWRITE_NANOS) {
      int id = trigger.id();
      stores.database().run(session -> stores.holdups().replace(session, id, node, current));
      written.put(trigger.id(), new Written(current, now));
    }
  }

  /** Leaves in the map what it could not write. */
  private void write(
      Session session, RunningTrigger trigger, Gauge gauge, Map<String, Long> amounts)
      throws SQLException {
    for (String name : List.copyOf(amounts.keySet())) {
      stores.counters().add(session, trigger.id(), name, amounts.getOrDefault(name, 0L));
      amounts.remove(name);
    }
    stores.counters().set(session, trigger.id(), node, gauge);
    published.put(trigger.id(), gauge);
  }
}
