package io.afterword.core;

import static java.util.Objects.requireNonNull;

import io.afterword.AsyncTrigger;
import io.afterword.TriggerHandler;
import io.afterword.core.internal.dialect.Ability;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.dialect.Dialects;
import io.afterword.core.internal.engine.EngineSettings;
import io.afterword.core.internal.engine.Supervisor;
import io.afterword.core.internal.install.Startup;
import io.afterword.core.internal.trigger.DeclaredTriggers;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Collects triggers and settings, checks them against the database, and starts the engine. */
public final class AfterwordBuilder {
  private final DataSource dataSource;
  private final List<Class<?>> entities = new ArrayList<>();
  private final List<TriggerHandler<?>> handlers = new ArrayList<>();
  private final List<Trigger<?>> triggers = new ArrayList<>();
  private final Map<String, TriggerSettings> settings = new LinkedHashMap<>();
  private final List<Listener> listeners = new ArrayList<>();
  private TriggerSettings defaults = TriggerSettings.defaults();
  private Clock clock = Clock.systemUTC();
  private int connections = 4;
  private boolean runDdl = true;
  private Duration installTimeout = Duration.ofSeconds(30);
  private Duration shutdownGrace = Duration.ofSeconds(30);
  private boolean shutdownHook = true;
  private @Nullable Integer handlerSlots;
  private @Nullable ClusterSettings cluster;
  private DeadLetterAlert.@Nullable Sender alertSender;

  AfterwordBuilder(DataSource dataSource) {
    this.dataSource = requireNonNull(dataSource, "dataSource");
  }

  /** Adds the triggers that a type declares with {@link AsyncTrigger}. */
  public AfterwordBuilder entity(Class<?> type) {
    entities.add(requireNonNull(type));
    return this;
  }

  /** Supplies the instance of a handler class that an annotation names. */
  public AfterwordBuilder handler(TriggerHandler<?> handler) {
    handlers.add(requireNonNull(handler));
    return this;
  }

  public AfterwordBuilder trigger(Trigger<?> trigger) {
    triggers.add(requireNonNull(trigger));
    return this;
  }

  /** The settings of one trigger. */
  public AfterwordBuilder settings(String trigger, TriggerSettings settings) {
    this.settings.put(requireNonNull(trigger), requireNonNull(settings));
    return this;
  }

  /** The settings of every trigger that has none of its own. */
  public AfterwordBuilder settings(TriggerSettings defaults) {
    this.defaults = requireNonNull(defaults);
    return this;
  }

  /** Has the sender told of the dead letters of each trigger that has no {@link Trigger#alert}. */
  public AfterwordBuilder alert(DeadLetterAlert.Sender sender) {
    this.alertSender = requireNonNull(sender);
    return this;
  }

  public AfterwordBuilder listener(Listener listener) {
    listeners.add(requireNonNull(listener));
    return this;
  }

  /** The source of every due time. Time-outs and leases follow real time. */
  public AfterwordBuilder clock(Clock clock) {
    this.clock = requireNonNull(clock);
    return this;
  }

  /** The most connections that intake and write-backs use at once; 4 by default. */
  public AfterwordBuilder connections(int connections) {
    this.connections = connections;
    return this;
  }

  /**
   * The most calls in flight on this node, over all its triggers; by default, 2,000 more than the
   * highest concurrency. A call that has timed out counts until its handler returns.
   */
  public AfterwordBuilder handlerSlots(int handlerSlots) {
    this.handlerSlots = handlerSlots;
    return this;
  }

  /** Shares the triggers with every other clustered instance on this database. Not on H2. */
  public AfterwordBuilder cluster(ClusterSettings cluster) {
    this.cluster = requireNonNull(cluster);
    return this;
  }

  /** False to run no DDL at all, where an administrator or a migration applies {@link #plan()}. */
  public AfterwordBuilder runDdl(boolean runDdl) {
    this.runDdl = runDdl;
    return this;
  }

  /** How long to keep trying to install a trigger on a table that is in use; 30 s by default. */
  public AfterwordBuilder installTimeout(Duration timeout) {
    this.installTimeout = requireNonNull(timeout);
    return this;
  }

  /** How long closing waits for calls in progress; 30 s by default. */
  public AfterwordBuilder shutdownGrace(Duration grace) {
    this.shutdownGrace = requireNonNull(grace);
    return this;
  }

  /** False if the application closes the engine itself when the JVM is told to end. */
  public AfterwordBuilder shutdownHook(boolean shutdownHook) {
    this.shutdownHook = shutdownHook;
    return this;
  }

  /**
   * Makes the checks of start-up and changes nothing.
   *
   * @return warnings, such as the cascades that are left uncaptured
   * @throws StartupException with every problem found
   */
  public List<String> check() {
    return startup().review();
  }

  /** The DDL that makes Afterword's tables and these triggers, as a script that can be repeated. */
  public String plan() {
    return startup().script();
  }

  /** Installs what is missing, so that changes are captured, without handling any. */
  public void install() {
    startup().install();
  }

  /**
   * Checks, installs what is missing, and starts. If another instance is running a trigger, this
   * one stands by for it. On a read-only server, or while a dump is being restored, it returns an
   * engine that waits, unhealthy.
   *
   * @throws StartupException with every problem found
   */
  public Afterword start() {
    return new Afterword(Supervisor.start(startup(), engineSettings()));
  }

  private EngineSettings engineSettings() {
    return new EngineSettings(
        clock,
        connections,
        runDdl,
        installTimeout,
        shutdownGrace,
        shutdownHook,
        List.copyOf(listeners),
        handlerSlots,
        cluster);
  }

  private Startup startup() {
    Startup startup =
        new Startup(
            dataSource,
            engineSettings(),
            new DeclaredTriggers(entities, handlers, triggers, settings, defaults, alertSender));
    Dialect dialect = startup.stores().dialect();
    if (cluster != null && !dialect.can(Ability.CLUSTERING)) {
      throw new StartupException(
          List.of(
              "cluster: clustering needs %1$s, found %2$s; run one instance on %2$s"
                  .formatted(Dialects.with(Ability.CLUSTERING), dialect.product())));
    }
    return startup;
  }
}
