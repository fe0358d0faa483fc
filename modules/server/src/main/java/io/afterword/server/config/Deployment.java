package io.afterword.server.config;

import static java.util.stream.Collectors.joining;

import com.zaxxer.hikari.HikariDataSource;
import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.StartupException;
import io.afterword.core.Trigger;
import io.afterword.core.spi.Tables;
import io.afterword.dashboard.Dashboard;
import io.afterword.dashboard.DashboardBuilder;
import io.afterword.dashboard.Metrics;
import io.afterword.dashboard.Tracing;
import io.afterword.messaging.Messaging;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** A configuration joined to its database, and whatever has been started from it. */
public final class Deployment implements AutoCloseable {
  private final Configuration file;
  private final HikariDataSource pool;
  private final Messaging messaging;

  /** Latest first. */
  private final Deque<Runnable> closers = new ArrayDeque<>();

  private Deployment(Configuration file) {
    this.file = file;
    pool = file.database.open(file.poolSize);
    closers.push(pool::close);
    closers.push(() -> file.triggers.values().forEach(TriggerBlock::close));
    closers.push(file.messaging::close);
    messaging = Messaging.in(pool);
    closers.push(messaging::close);
  }

  /**
   * Connects, does the work, and closes all that it has started.
   *
   * @throws UnreachableException if the database is
   * @throws BadFileException if start-up refuses the file
   */
  public static void with(Configuration file, Consumer<Deployment> work) {
    try (Deployment deployment = new Deployment(file)) {
      work.accept(deployment);
    } catch (StartupException e) {
      throw file.refusal(e);
    }
  }

  public List<String> names() {
    return file.names();
  }

  /** Changes nothing, and returns warnings. A dropped definer fails it, as it does every write. */
  public List<String> check() {
    AfterwordBuilder builder = builder();
    List<String> warnings = new ArrayList<>();
    List<String> absent = file.messaging.attach(messaging, builder);
    for (String name : absent) {
      warnings.add(
          name + " does not exist yet, so its rules and tuning are checked when it is installed");
    }
    warnings.addAll(file.messaging.streamProblems(messaging));
    if (hasTriggers(absent)) {
      warnings.addAll(builder.check());
    }
    List<String> fatal = warnings.stream().filter(Tables::failsWriters).toList();
    if (!fatal.isEmpty()) {
      throw new StartupException(fatal);
    }
    return warnings;
  }

  public String plan() {
    AfterwordBuilder builder = builder();
    List<String> absent = file.messaging.attach(messaging, builder);
    return absent.stream()
            .map("-- Not included: %s, which only `afterword install` makes.\n"::formatted)
            .collect(joining())
        + (hasTriggers(absent) ? builder.plan() : "");
  }

  public void install() {
    AfterwordBuilder builder = installed();
    if (hasTriggers(List.of())) {
      builder.install();
    }
  }

  /** Starts the engine, and returns the dashboard's address if there is one. */
  public Optional<URI> start() {
    AfterwordBuilder builder = installed();
    if (!hasTriggers(List.of())) {
      throw new StartupException(
          List.of(
              "there is nothing to run: expected a trigger, a subscriber or a task, found none; `afterword install` makes the rest"));
    }
    Optional<OpenTelemetrySdk> telemetry = file.tracing.open();
    telemetry.ifPresent(sdk -> closers.push(sdk::close));
    telemetry.ifPresent(sdk -> builder.listener(new Tracing(sdk, Integer.MAX_VALUE)));
    Optional<DashboardBuilder> http = file.http.builder(pool);
    if (http.isPresent()) {
      Metrics metrics = new Metrics(pool);
      closers.push(metrics::close);
      builder.listener(metrics);
      http.get().metrics(metrics);
    }
    Afterword engine = builder.start();
    closers.push(engine::close);
    file.callbacks
        .start(file, engine.operations().callbacks())
        .ifPresent(
            listener -> {
              closers.push(listener::close);
              LoggerFactory.getLogger(Deployment.class)
                  .info("Taking callbacks on port {}", listener.port());
            });
    return http.map(dashboard -> serve(dashboard.engine(engine)));
  }

  /**
   * @throws IllegalArgumentException if the file has no such trigger
   */
  public TrialTarget trialTarget(String name) {
    TriggerBlock block =
        file.triggers.entrySet().stream()
            .filter(entry -> entry.getKey().equalsIgnoreCase(name))
            .map(Map.Entry::getValue)
            .findFirst()
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "The file has no trigger "
                            + name
                            + "; "
                            + Problems.suggestion(name, file.triggers.keySet())));
    Tables tables = new Tables(pool);
    Trigger<Row> trigger = block.complete(tables);
    file.root.finish();
    return new TrialTarget(
        trigger, block.action().handler(), block.settings().timeout(), tables, pool);
  }

  @Override
  public void close() {
    while (!closers.isEmpty()) {
      closers.pop().run();
    }
  }

  private URI serve(DashboardBuilder builder) {
    try {
      Dashboard dashboard = builder.start();
      closers.push(dashboard::close);
      return dashboard.url();
    } catch (StartupException e) {
      // The system's word for a taken port contains "ready", which scripts wait for.
      throw file.http.refusal(
          e.problems().stream().map(text -> text.replace("already ", "")).toList());
    }
  }

  /** Makes the queues and streams, once the rest of the file has passed its checks. */
  private AfterwordBuilder installed() {
    AfterwordBuilder builder = builder();
    if (file.runDdl && !file.messaging.names().isEmpty()) {
      if (!file.triggers.isEmpty()) {
        builder.check();
      }
      file.messaging.create(messaging);
    }
    List<String> absent = file.messaging.attach(messaging, builder);
    if (!absent.isEmpty()) {
      throw new StartupException(
          List.of(
              "run-ddl is off, and %s must be made first; run `afterword install` once with it on"
                  .formatted(String.join(", ", absent))));
    }
    return builder;
  }

  private AfterwordBuilder builder() {
    AfterwordBuilder builder = file.engine.applyTo(Afterword.builder(pool).shutdownHook(false));
    Tables tables = new Tables(pool);
    file.triggers.values().forEach(trigger -> trigger.addTo(builder, tables));
    file.messaging.checkTables(tables);
    file.root.finish();
    List<String> problems = file.http.builder(pool).map(DashboardBuilder::check).orElse(List.of());
    if (!problems.isEmpty()) {
      throw file.http.refusal(problems);
    }
    return builder;
  }

  private boolean hasTriggers(List<String> absent) {
    return !file.triggers.isEmpty() || file.messaging.hasTriggers(absent);
  }
}
