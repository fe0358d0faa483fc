package io.afterword.dashboard;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.core.Listener;
import io.afterword.core.Operations;
import io.afterword.core.operations.TriggerStatus;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Afterword's Micrometer meters. Gauges and counters describe the whole cluster, and are read from
 * the database every few seconds once this is bound. Timers describe this node, and need this to be
 * the engine's listener; above 200 changes a second they hold a sample. No tag holds a row's key or
 * an error's text.
 *
 * <pre>{@code
 * Metrics metrics = new Metrics(dataSource);
 * metrics.bindTo(registry);
 * Afterword.builder(dataSource).listener(metrics)
 * }</pre>
 */
public final class Metrics implements Listener, MeterBinder, AutoCloseable {
  private final List<Bound> bound = new CopyOnWriteArrayList<>();
  private final Map<String, Allowances> allowances = new ConcurrentHashMap<>();
  private final DataSource dataSource;
  private final Monitor monitor;

  /** Only the monitor uses it, one reading at a time. */
  private @Nullable Operations operations;

  /** Does not touch the database, so Afterword need not be installed yet. */
  public Metrics(DataSource dataSource) {
    this.dataSource = dataSource;
    this.monitor = new Monitor(this::status, reading -> bound.forEach(each -> each.cover(reading)));
  }

  /** May be called for several registries, before or after the engine starts. */
  @Override
  public synchronized void bindTo(MeterRegistry registry) {
    if (bound.stream().anyMatch(each -> each.registry.equals(registry))) {
      return;
    }
    Gauge.builder("afterword.database.up", monitor, m -> m.latest().failure() == null ? 1 : 0)
        .description("Whether the status could be read from the database")
        .register(registry);
    Bound added = new Bound(registry);
    bound.add(added);
    added.cover(monitor.latest());
    monitor.start();
  }

  @Override
  public @Nullable CallObserver calling(String trigger, List<? extends Change<?>> changes) {
    return allowances(trigger).calls.take(1) == 0 ? null : new Stopwatch(trigger);
  }

  @Override
  public void committed(String trigger, List<Ending> endings, Instant began) {
    int timed = allowances(trigger).endings.take(endings.size());
    List<Ending> sample =
        timed == endings.size()
            ? endings
            : ThreadLocalRandom.current()
                .ints(timed, 0, endings.size())
                .mapToObj(endings::get)
                .toList();
    bound.forEach(each -> each.timers(trigger).committed(sample, began));
  }

  /** Stops reading the database. The registries stay open. */
  @Override
  public void close() {
    monitor.close();
  }

  void unbind(MeterRegistry registry) {
    bound.removeIf(each -> each.registry.equals(registry));
  }

  Monitor monitor() {
    return monitor;
  }

  private List<TriggerStatus> status() {
    if (operations == null) {
      operations = Operations.connect(dataSource);
    }
    return operations.triggers().status();
  }

  private Allowances allowances(String trigger) {
    return allowances.computeIfAbsent(trigger, name -> new Allowances());
  }

  private static final class Allowances {
    final Allowance calls = new Allowance(Allowance.DEFAULT_PER_SECOND);
    final Allowance endings = new Allowance(Allowance.DEFAULT_PER_SECOND);
  }

  private final class Stopwatch implements CallObserver {
    private final String trigger;
    private final long began = System.nanoTime();

    Stopwatch(String trigger) {
      this.trigger = trigger;
    }

    @Override
    public void answered(List<Outcome> outcomes) {
      stop();
    }

    @Override
    public void failed(Throwable error) {
      stop();
    }

    private void stop() {
      long nanos = System.nanoTime() - began;
      bound.forEach(each -> each.timers(trigger).called(nanos));
    }
  }

  /** One registry, which gets a trigger's meters when the trigger is first seen. */
  private final class Bound {
    private final MeterRegistry registry;
    private final Set<String> covered = ConcurrentHashMap.newKeySet();
    private final Map<String, NodeMeters> timers = new ConcurrentHashMap<>();

    Bound(MeterRegistry registry) {
      this.registry = registry;
    }

    void cover(Reading reading) {
      for (String trigger : reading.triggers().keySet()) {
        if (covered.add(trigger)) {
          new ClusterMeters(registry, monitor, trigger).register();
        }
      }
    }

    NodeMeters timers(String trigger) {
      return timers.computeIfAbsent(trigger, name -> new NodeMeters(registry, name));
    }
  }
}
