package io.afterword.core.internal.engine;

import io.afterword.core.AfterwordException;
import io.afterword.core.Health;
import io.afterword.core.StartupException;
import io.afterword.core.internal.delivery.HungCalls;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.install.Startup;
import io.afterword.core.internal.jdbc.WriteGuard;
import io.afterword.core.internal.jdbc.WriteGuard.StepBack;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps an {@link Engine} running on a database that can be written. When the database may have
 * gone back, all that the engine remembers is in doubt. So it is halted as if it had crashed, and a
 * new one recovers from what the database has.
 */
public final class Supervisor {
  private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
  private static final Duration RETRY_AFTER = Duration.ofMillis(250);

  /** The checks of start-up are costly, and what they refuse waits for a person. */
  private static final Duration RECHECK_AFTER = Duration.ofSeconds(3);

  /** Long enough to tell that a restore was over before the start. */
  private static final Duration RESTORE_PATIENCE = Duration.ofSeconds(4);

  private static final Duration WARN_FOR = Duration.ofHours(1);
  private static final String RESTORING =
      "a dump is being restored; work resumes when it is loaded";

  private final Startup startup;
  private final EngineSettings settings;
  private final Database database;
  private final Thread shutdownHook = new Thread(this::close, "afterword-shutdown");
  private final Map<String, HungCalls> hung = new HashMap<>();
  private volatile @Nullable Life life;
  private volatile String obstacle = "the engine is starting again";
  private volatile @Nullable Warning warning;
  private volatile boolean stopping;

  /** An engine, and the step back that ends it. */
  private record Life(Engine engine, CompletableFuture<StepBack> end) {}

  private record Warning(Instant since, String text) {}

  private Supervisor(Startup startup, EngineSettings settings) {
    this.startup = startup;
    this.settings = settings;
    this.database = startup.stores().database();
  }

  /**
   * On a read-only server it makes the checks of start-up, and leaves the rest for later. During a
   * restore it leaves the checks too.
   */
  public static Supervisor start(Startup startup, EngineSettings settings) {
    Supervisor supervisor = new Supervisor(startup, settings);
    RestoreWatch restore = new RestoreWatch(supervisor.database, null);
    try {
      awaitEnd(restore);
      supervisor.startEngine(startup.prepare(), null);
    } catch (StepBack e) {
      supervisor.waitFor(RESTORING);
      inBackground(() -> supervisor.startWhenPossible(null, restore));
    } catch (WriteGuard.ReadOnly e) {
      startup.check();
      supervisor.waitFor(unwritable(e));
      inBackground(() -> supervisor.startWhenPossible(null, restore));
    } catch (SQLException e) {
      throw Startup.cannotStart(e);
    }
    if (settings.shutdownHook()) {
      Runtime.getRuntime().addShutdownHook(supervisor.shutdownHook);
    }
    return supervisor;
  }

  private static void awaitEnd(RestoreWatch restore) throws SQLException {
    long deadline = System.nanoTime() + RESTORE_PATIENCE.toNanos();
    while (!restore.isOver()) {
      if (System.nanoTime() - deadline > 0) {
        throw new StepBack(StepBack.Sign.NEW_MARKER);
      }
      LockSupport.parkNanos(RETRY_AFTER.toNanos());
    }
  }

  /** For work that remembers nothing, and so outlasts a step back. */
  public Stores stores() {
    return startup.stores();
  }

  public Clock clock() {
    return settings.clock();
  }

  public Health health() {
    Engine engine = engine();
    List<String> absence = List.of(stopping ? "the engine has stopped" : obstacle);
    Health health = engine != null ? engine.health() : new Health(absence, List.of(), List.of());
    Warning latest = warning;
    if (latest == null || clock().instant().isAfter(latest.since().plus(WARN_FOR))) {
      return health;
    }
    List<String> warnings = new ArrayList<>(health.warnings());
    warnings.add(latest.text());
    return new Health(health.problems(), warnings, health.standingBy());
  }

  /** As {@link Engine#settle}, on whichever engine is the last to run within the time. */
  public long settle(boolean openManualGates, Duration timeout) {
    long began = System.nanoTime();
    for (Duration left = timeout; ; left = timeout.minusNanos(System.nanoTime() - began)) {
      Engine engine = engine();
      if (engine != null) {
        try {
          long ended = engine.settle(openManualGates, left);
          if (engine.equals(engine())) {
            return ended;
          }
        } catch (AfterwordException e) {
          if (engine.equals(engine())) {
            throw e;
          }
        }
      } else if (stopping) {
        throw new AfterwordException("The engine has stopped");
      } else if (Micros.of(left) <= 0) {
        throw new AfterwordException("Cannot wait for the engine: " + obstacle);
      } else {
        LockSupport.parkNanos(RETRY_AFTER.toNanos());
      }
    }
  }

  public void close() {
    stop(Engine::close);
  }

  public void halt() {
    stop(Engine::halt);
  }

  private @Nullable Engine engine() {
    Life current = life;
    return current == null || current.end().isDone() ? null : current.engine();
  }

  private synchronized void stop(Consumer<Engine> how) {
    stopping = true;
    Life current = life;
    if (current != null && current.end().isDone()) {
      current.engine().halt();
    } else if (current != null) {
      how.accept(current.engine());
    }
    try {
      Runtime.getRuntime().removeShutdownHook(shutdownHook);
    } catch (IllegalStateException e) {
      LOG.debug("The JVM is ending");
    }
  }

  /** The lease of an engine that was halted here is given back, so that nobody waits for it. */
  private void startEngine(Startup.Checked checked, @Nullable Engine halted) throws SQLException {
    CompletableFuture<StepBack> end = new CompletableFuture<>();
    Stores stores = Stores.of(database.pinned(end::complete));
    if (halted != null) {
      stores.database().run(session -> stores.nodes().leave(session, halted.node()));
    }
    run(stores, checked, end);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback only starts a thread.
  private synchronized void run(
      Stores stores, Startup.Checked checked, CompletableFuture<StepBack> end) {
    if (stopping) {
      return;
    }
    Engine engine = Engine.start(settings, stores, checked, hung);
    life = new Life(engine, end);
    obstacle = "the engine is starting again";
    end.thenAccept(stepBack -> inBackground(() -> replace(engine, stepBack)));
  }

  private void replace(Engine engine, StepBack stepBack) {
    Instant now = clock().instant();
    String text =
        "at %s %s; work goes on from what it has, and calls that it has no record of are made again"
            .formatted(now.truncatedTo(ChronoUnit.SECONDS), stepBack.getMessage());
    warning = new Warning(now, text);
    LOG.warn("Starting again: {}", text);
    engine.halt();
    startWhenPossible(engine, new RestoreWatch(database, stepBack.sign()));
  }

  private void startWhenPossible(@Nullable Engine halted, RestoreWatch restore) {
    while (!stopping) {
      Duration pause = RETRY_AFTER;
      try {
        if (restore.isOver()) {
          startEngine(
              startup.prepareAfterOutage(halted == null ? List.of() : halted.boundTriggers()),
              halted);
          return;
        }
        waitFor(RESTORING);
      } catch (SQLException e) {
        waitFor(unwritable(e));
      } catch (Throwable e) {
        waitFor("the engine cannot start again: " + Texts.describe(e));
        pause = e instanceof StartupException ? RECHECK_AFTER : RETRY_AFTER;
      }
      LockSupport.parkNanos(pause.toNanos());
    }
  }

  private void waitFor(String reason) {
    // Messages differ in such numbers as a connection's id.
    if (!stopping && !reason.replaceAll("\\d", "").equals(obstacle.replaceAll("\\d", ""))) {
      LOG.warn("Waiting: {}", reason);
    }
    obstacle = reason;
  }

  private static String unwritable(SQLException error) {
    return "the database cannot be written: " + Texts.describe(error);
  }

  /** The thread keeps the JVM alive while no engine does. */
  private static void inBackground(Runnable task) {
    Thread thread = new Thread(task, "afterword-supervisor");
    thread.setDaemon(false);
    thread.start();
  }
}
