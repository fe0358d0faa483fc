package io.afterword.dashboard;

import io.afterword.Change;
import io.afterword.core.Listener;
import io.afterword.core.Operations;
import io.afterword.core.operations.TriggerStatus;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Afterword's Micrometer meters. Gauges and counters describe the whole cluster, and are read from
 * the database every few seconds once this is bound. Timers describe this node, and need this to be
 * the engine's listener. No tag holds a row's key or an error's text.
 *
 * <pre>{@code
 * Metrics metrics = new Metrics(dataSource);
 * metrics.bindTo(registry);
 * Afterword.builder(dataSource).listener(metrics)
 * }</pre>
 */
public final class Metrics implements Listener, MeterBinder, AutoCloseable {
  private final CompositeMeterRegistry registries = new CompositeMeterRegistry();
  private final Map<String, NodeMeters> nodeMeters = new ConcurrentHashMap<>();
  private final DataSource dataSource;
  private final Monitor monitor;

  // Only the monitor uses these two, one reading at a time.
  private final Set<String> registered = new HashSet<>();
  private @Nullable Operations operations;

  /** Does not touch the database, so Afterword need not be installed yet. */
  public Metrics(DataSource dataSource) {
    this.dataSource = dataSource;
    this.monitor = new Monitor(this::status, this::registerNewTriggers);
    Gauge.builder("afterword.database.up", monitor, m -> m.latest().failure() == null ? 1 : 0)
        .description("Whether the status could be read from the database")
        .register(registries);
  }

  /** May be called for several registries, before or after the engine starts. */
  @Override
  public void bindTo(MeterRegistry registry) {
    registries.add(registry);
    monitor.start();
  }

  @Override
  public CallObserver calling(String trigger, List<? extends Change<?>> changes) {
    return meters(trigger).timeCall();
  }

  @Override
  public void committed(String trigger, List<Ending> endings, Instant began) {
    meters(trigger).committed(endings, began);
  }

  /** Stops reading the database. The registries stay open. */
  @Override
  public void close() {
    monitor.close();
  }

  void unbind(MeterRegistry registry) {
    registries.remove(registry);
  }

  Monitor monitor() {
    return monitor;
  }

  private NodeMeters meters(String trigger) {
    NodeMeters meters = nodeMeters.get(trigger);
    return meters != null
        ? meters
        : nodeMeters.computeIfAbsent(trigger, name -> new NodeMeters(registries, name));
  }

  private List<TriggerStatus> status() {
    if (operations == null) {
      operations = Operations.connect(dataSource);
    }
    return operations.triggers().status();
  }

  private void registerNewTriggers(Reading reading) {
    for (String trigger : reading.triggers().keySet()) {
      if (registered.add(trigger)) {
        new ClusterMeters(registries, monitor, trigger).register();
      }
    }
  }
}
