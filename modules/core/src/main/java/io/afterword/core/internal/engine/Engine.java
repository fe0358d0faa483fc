package io.afterword.core.internal.engine;

import io.afterword.core.AfterwordException;
import io.afterword.core.ClusterSettings;
import io.afterword.core.Health;
import io.afterword.core.TriggerSettings;
import io.afterword.core.internal.akka.ClusterPlacement;
import io.afterword.core.internal.akka.LocalPlacement;
import io.afterword.core.internal.counters.CounterPublisher;
import io.afterword.core.internal.counters.Meter;
import io.afterword.core.internal.delivery.Budgets;
import io.afterword.core.internal.delivery.Dispatcher;
import io.afterword.core.internal.delivery.HungCalls;
import io.afterword.core.internal.delivery.JdbcThreads;
import io.afterword.core.internal.delivery.Pipeline;
import io.afterword.core.internal.delivery.Timing;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.internal.holdup.Upkeep;
import io.afterword.core.internal.install.Startup;
import io.afterword.core.internal.jobs.JobRunner;
import io.afterword.core.internal.mailbox.ChangeSource;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.OutboxSource;
import io.afterword.core.internal.mailbox.Placement;
import io.afterword.core.internal.retention.Packer;
import io.afterword.core.internal.retention.Retention;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.trigger.Listeners;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Holdup;
import io.afterword.core.operations.Holdup.Kind;
import io.afterword.core.spi.shared.Threads;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Assembles one node from its parts, and stops it. */
final class Engine {
  private static final Logger LOG = LoggerFactory.getLogger(Engine.class);
  private static final Duration SWEEP_INTERVAL = Duration.ofMillis(100);
  private static final Duration LEAVE_PATIENCE = Duration.ofSeconds(10);

  /** Images in memory take at most this fraction of the heap; decoding them takes as much again. */
  private static final int HEAP_PER_WINDOWS = 8;

  private final EngineSettings settings;
  private final Stores stores;
  private final ChangeSource source;
  private final List<String> warnings;
  private final EngineThreads threads;
  private final Holdups holdups;
  private final Timing timing;
  private final Listeners listeners;
  private final Lease lease;
  private final MailboxGroup.Identity identity;
  private final Budgets budgets;
  private final Map<String, Dispatcher> dispatchers = new HashMap<>();
  private final List<TriggerRuntime> runtimes = new ArrayList<>();
  private final @Nullable ClusterPlacement cluster;
  private final Placement placement;
  private final Heartbeat heartbeat;
  private final Rollout rollout;
  private final DriftWatch driftWatch;
  private final StateWatch stateWatch;
  private final CounterPublisher publisher;

  private volatile boolean stopping;
  private volatile boolean stopped;

  private Engine(
      EngineSettings settings,
      Stores stores,
      Startup.Checked checked,
      Map<String, HungCalls> hung) {
    this.settings = settings;
    this.stores = stores;
    source = new OutboxSource(stores.outbox());
    warnings = checked.warnings();
    threads = new EngineThreads(settings.connections());
    holdups = threads.holdups();
    timing = threads.timing(settings.clock());
    listeners = new Listeners(settings.listeners());
    lease = new Lease(settings.cluster());
    identity = lease.identity();
    List<BoundTrigger<?>> triggers = checked.boundTriggers();
    long heap = Runtime.getRuntime().maxMemory();
    long mailboxes = triggers.stream().mapToLong(bound -> bound.settings().mailboxes()).sum();
    long mailboxBytes = heap / HEAP_PER_WINDOWS / mailboxes;
    budgets = new Budgets(settings.connections(), settings.handlerSlots(triggers), heap);
    for (BoundTrigger<?> bound : triggers) {
      TriggerRuntime runtime = runtime(bound, dispatcher(bound, hung), mailboxBytes);
      Optional.ofNullable(checked.misfits().get(runtime.name())).ifPresent(runtime::markUnfit);
      runtimes.add(runtime);
    }
    ClusterSettings address = settings.cluster();
    cluster = address == null ? null : new ClusterPlacement(address, stores, identity, workload());
    placement = cluster == null ? new LocalPlacement(stores.database()) : cluster;
    heartbeat = new Heartbeat(stores, lease, runtimes, placement, holdups, new HashSet<>());
    rollout = new Rollout(stores, identity, runtimes, settings, checked.afterOutage());
    stateWatch = new StateWatch(holdups, lease, runtimes, placement, budgets);
    driftWatch = new DriftWatch(stores, runtimes, settings.runDdl());
    Meter meter = listeners(Meter.class).findFirst().orElseThrow();
    publisher = new CounterPublisher(stores, node(), runtimes, meter, holdups);
  }

  /** The triggers of one service share a dispatcher. */
  private Dispatcher dispatcher(BoundTrigger<?> bound, Map<String, HungCalls> hung) {
    TriggerSettings own = bound.settings();
    String service = own.service().orElse(bound.definition().name());
    HungCalls calls = hung.computeIfAbsent(service, same -> new HungCalls());
    Executor handlers = threads.handlers();
    return dispatchers.computeIfAbsent(
        service,
        same -> new Dispatcher(service, own, timing, handlers, listeners, budgets.slots(), calls));
  }

  private TriggerRuntime runtime(BoundTrigger<?> first, Dispatcher dispatcher, long mailboxBytes) {
    JdbcThreads jdbc = budgets.share(first.definition().name(), threads.jdbc());
    Budgets.Accounts accounts = budgets.accounts(first.definition().name());
    TriggerRuntime.Mailboxes mailboxes =
        (bound, switches, tally) -> {
          Pipeline<?> pipeline =
              new Pipeline<>(
                  bound, stores, timing, jdbc, accounts, dispatcher, switches, listeners, holdups);
          return new MailboxGroup(pipeline, source, identity, mailboxBytes, tally);
        };
    return new TriggerRuntime(first, dispatcher, lease, mailboxes);
  }

  /** The hung calls, by service, are those of this JVM's earlier engines too. */
  static Engine start(
      EngineSettings settings,
      Stores stores,
      Startup.Checked checked,
      Map<String, HungCalls> hung) {
    Engine engine = new Engine(settings, stores, checked, hung);
    try {
      engine.rollout.enter();
      if (engine.cluster != null) {
        engine.cluster.turn();
      }
      engine.heartbeat.beat();
      engine.startLoops();
      engine.rollout.install();
    } catch (SQLException e) {
      engine.halt();
      throw Startup.cannotStart(e);
    } catch (Throwable e) {
      engine.halt();
      throw e;
    }
    return engine;
  }

  List<BoundTrigger<?>> boundTriggers() {
    return runtimes.stream().<BoundTrigger<?>>map(TriggerRuntime::bound).toList();
  }

  String node() {
    return identity.node();
  }

  Health health() {
    List<String> problems = new ArrayList<>();
    if (stopped || stopping) {
      problems.add(stopped ? "the engine has stopped" : "the engine is stopping");
    } else if (cluster != null && lease.isFresh()) {
      cluster.problem().ifPresent(problems::add);
    }
    for (TriggerRuntime runtime : runtimes) {
      Optional<String> drift = runtime.drift().filter(any -> runtime.isHeld());
      drift.ifPresent(text -> problems.add("trigger " + runtime.name() + ": " + text));
    }
    problems.addAll(rollout.problems());
    List<String> all = new ArrayList<>(warnings);
    all.addAll(driftWatch.gaps());
    listeners(Upkeep.class).distinct().forEach(upkeep -> all.addAll(upkeep.warnings()));
    all.addAll(rollout.warnings());
    if (!stopped && !stopping) {
      stateWatch.look();
      for (Map.Entry<Topic, Holdup> each : holdups.current().entrySet()) {
        Topic topic = each.getKey();
        // Readiness cannot wait for it to last, so the cluster was asked above.
        if (topic.kind() != Kind.CLUSTER) {
          (topic.kind().isProblem() ? problems : all).add(topic.label(each.getValue().message()));
        }
      }
    }
    Stream<TriggerRuntime> standingBy = runtimes.stream().filter(runtime -> !runtime.isHeld());
    return new Health(problems, all, standingBy.map(TriggerRuntime::name).toList());
  }

  long settle(boolean openManualGates, Duration timeout) {
    if (stopped) {
      throw new AfterwordException("The engine has stopped");
    }
    return new Drainer(runtimes, heartbeat, placement, () -> stopped)
        .settle(openManualGates, timeout);
  }

  synchronized void close() {
    if (stopped) {
      return;
    }
    stopping = true;
    if (isEndedByAHandler()) {
      LOG.error("A handler has called System.exit; this counts as a crash");
      halt();
      return;
    }
    CompletableFuture<?>[] closing =
        runtimes.stream().map(TriggerRuntime::close).toArray(CompletableFuture[]::new);
    CompletableFuture<?> left =
        cluster == null ? CompletableFuture.completedFuture(true) : cluster.leave();
    if (!completes(CompletableFuture.allOf(closing), settings.shutdownGrace())) {
      LOG.warn(
          "Some calls did not finish within {}; they will be made again", settings.shutdownGrace());
    }
    try {
      if (lease.isFresh()) {
        publisher.publish();
      }
    } catch (SQLException e) {
      LOG.warn("The last second's counters could not be published: {}", e.getMessage());
    }
    if (!completes(left, LEAVE_PATIENCE)) {
      LOG.info("Leaving the cluster without its answer");
    }
    halt();
    try {
      if (lease.isFresh()) {
        if (cluster != null) {
          cluster.resign();
        }
        stores.database().run(session -> stores.nodes().leave(session, identity.node()));
      }
    } catch (SQLException e) {
      LOG.warn("The lease could not be given back, and will run out: {}", e.getMessage());
    }
  }

  synchronized void halt() {
    if (stopped) {
      return;
    }
    stopped = true;
    threads.close();
    holdups.log();
    placement.close();
    dispatchers.values().forEach(Dispatcher::close);
    threads.awaitQuiet();
  }

  private <T> Stream<T> listeners(Class<T> type) {
    return settings.listeners().stream().filter(type::isInstance).map(type::cast);
  }

  /** Such a call never returns, and a clean stop would have it made again for ever. */
  private boolean isEndedByAHandler() {
    return Threads.isExitingFrom(
        Dispatcher.class.getPackageName(),
        dispatchers.values().stream().flatMap(each -> each.stacks().stream()));
  }

  private static boolean completes(CompletableFuture<?> future, Duration limit) {
    return future
        .handle((result, error) -> error == null)
        .completeOnTimeout(false, Micros.of(limit), TimeUnit.MICROSECONDS)
        .join();
  }

  private ClusterPlacement.Workload workload() {
    return new ClusterPlacement.Workload(
        runtimes.stream().map(TriggerRuntime::id).toList(),
        dispatchers.values().stream().flatMap(each -> each.shareLimits().stream()).toList(),
        runtimes.stream()
            .map(runtime -> runtime.bound().settings().timeout())
            .reduce(settings.shutdownGrace(), BinaryOperator.maxBy(Duration::compareTo)));
  }

  private void startLoops() {
    if (cluster != null) {
      threads.loop("cluster", cluster::turn);
    }
    threads.loop("rollout", rollout::turn);
    threads.loop("heartbeat", heartbeat::beat);
    Poller poller = new Poller(stores.database(), source, settings.clock(), runtimes);
    threads.loop("poll", Kind.ENGINE, poller::poll);
    threads.loop("callback-poll", Kind.ENGINE, new CallbackPoller(stores, runtimes)::poll);
    threads.loop("drift-watch", driftWatch::check);
    threads.loop("sweep", Kind.ENGINE, this::sweep);
    threads.loop("publisher", publisher::publish);
    threads.loop(
        "waiting-watch", new WaitingWatch(stores, holdups, runtimes, cluster != null)::turn);
    startAlerts();
    threads.loop("job-runner", new JobRunner(stores, settings.clock(), runtimes)::turn);
    // On one thread, since both rewrite packs.
    Retention retention = new Retention(stores, settings.clock(), runtimes);
    Packer packer = new Packer(stores, runtimes);
    threads.loop("janitor", () -> Collections.min(List.of(retention.turn(), packer.turn())));
  }

  private void startAlerts() {
    List<AlertDelivery> alerts =
        runtimes.stream()
            .filter(each -> each.bound().trigger().alertSender().isPresent())
            .map(
                each ->
                    new AlertDelivery(
                        each, stores.database(), settings.clock(), threads.handlers(), holdups))
            .toList();
    if (!alerts.isEmpty()) {
      threads.loop("alerts", () -> AlertDelivery.turn(alerts));
    }
  }

  private Duration sweep() {
    stateWatch.look();
    dispatchers.values().forEach(Dispatcher::sweep);
    return SWEEP_INTERVAL;
  }
}
