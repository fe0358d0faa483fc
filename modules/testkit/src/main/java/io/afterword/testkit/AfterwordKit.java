package io.afterword.testkit;

import static java.util.Objects.requireNonNull;

import io.afterword.Row;
import io.afterword.TriggerHandler;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Operations;
import io.afterword.core.RunStatus;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.operations.Callbacks;
import io.afterword.core.operations.DeadLetter;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.Page;
import io.afterword.core.operations.Run;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.core.spi.Postponed;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Gives each test a real engine that handles nothing until the test says so.
 *
 * <pre>
 * &#64;RegisterExtension
 * final AfterwordKit kit =
 *     AfterwordKit.onH2().schema(DDL).entity(Address.class).handler(new Geocoder(maps));
 *
 * &#64;Test
 * void anAddressGetsCoordinates() {
 *   kit.execute("INSERT INTO addresses (street, city) VALUES (?, ?)", "1 Main St", "Leeds");
 *   kit.drain();
 *   assertEquals(53.8, kit.query("SELECT lat FROM addresses").get(0).get("lat"));
 * }
 * </pre>
 */
public final class AfterwordKit implements BeforeEachCallback, AfterEachCallback {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final Duration FIRST_STEP = Duration.ofMillis(50);

  private final Supplier<Sandbox> sandboxes;
  private final Function<DataSource, AfterwordBuilder> builders;
  private final List<String> schema = new ArrayList<>();
  private final List<Consumer<AfterwordBuilder>> setUp = new ArrayList<>();
  private volatile Instant now = Instant.now();
  private final Clock clock = ((InstantSource) () -> now).withZone(ZoneOffset.UTC);
  private @Nullable Sandbox sandbox;
  private @Nullable Afterword engine;

  private AfterwordKit(
      Supplier<Sandbox> sandboxes, Function<DataSource, AfterwordBuilder> builders) {
    this.sandboxes = sandboxes;
    this.builders = builders;
  }

  /** Each test gets a new in-memory database, in H2's MariaDB mode. */
  public static AfterwordKit onH2() {
    return new AfterwordKit(Sandbox::h2, AfterwordKit::manualBuilder);
  }

  /**
   * Tests share a database that is meant for tests. After each one, its triggers are uninstalled
   * with their pending changes and history. Tables and rows stay.
   */
  public static AfterwordKit on(DataSource dataSource) {
    return on(dataSource, AfterwordKit::manualBuilder);
  }

  /** The same for a framework that prepares the builder, and makes its triggers manual. */
  public static AfterwordKit on(
      DataSource dataSource, Function<DataSource, AfterwordBuilder> builders) {
    requireNonNull(dataSource, "dataSource");
    return new AfterwordKit(() -> new Sandbox(dataSource, false), builders);
  }

  /** Statements to run before each test's engine starts. */
  public AfterwordKit schema(String... statements) {
    schema.addAll(List.of(statements));
    return this;
  }

  public AfterwordKit entity(Class<?> type) {
    return configure(builder -> builder.entity(type));
  }

  public AfterwordKit handler(TriggerHandler<?> handler) {
    return configure(builder -> builder.handler(handler));
  }

  public AfterwordKit trigger(Trigger<?> trigger) {
    return configure(builder -> builder.trigger(trigger));
  }

  /** One trigger's settings, made manual. */
  public AfterwordKit settings(String trigger, TriggerSettings settings) {
    return configure(builder -> builder.settings(trigger, settings.manual(true)));
  }

  /** Any other use of the builder. It is called for each test, after the schema was made. */
  public AfterwordKit configure(Consumer<AfterwordBuilder> step) {
    if (engine != null) {
      throw new IllegalStateException(
          "The engine has started; set the kit up where it is declared");
    }
    setUp.add(step);
    return this;
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    sandbox = sandboxes.get();
    schema.forEach(this::execute);
    AfterwordBuilder builder = builders.apply(dataSource());
    setUp.forEach(step -> step.accept(builder));
    setClock(Instant.now());
    engine = builder.clock(clock).runDdl(true).shutdownHook(false).start();
    engine.awaitIdle(PATIENCE);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    try (Sandbox used = sandbox;
        Afterword started = engine) {
      if (used != null && started != null) {
        used.leave(started);
      }
    } finally {
      sandbox = null;
      engine = null;
    }
  }

  /** Handles all that is due, and what that causes in turn. Returns how many changes ended. */
  public long drain() {
    return running(engine).drain(PATIENCE);
  }

  /**
   * Lets this much time pass without sleeping. The clock stops at each retry, delay, debounce and
   * callback's time-out on the way, and the engine is drained there. Returns how many changes
   * ended.
   */
  public long advance(Duration time) {
    if (time.isNegative()) {
      throw new IllegalArgumentException("Expected time to move forward, found " + time);
    }
    Instant end = now.plus(time);
    Duration step = FIRST_STEP;
    long ended = drain();
    long latest = ended;
    while (now.isBefore(end)) {
      Postponed postponed = Postponed.at(dataSource(), now);
      List<Instant> stops = new ArrayList<>(List.of(end, postponed.nextDue().orElse(end)));
      // Retries and delays have due times. A rate limit or a breaker does not tell when it will
      // give way, so steps then grow for as long as nothing ends.
      if (pending() > postponed.changes()) {
        Duration longer =
            Collections.min(List.of(step.multipliedBy(2), Duration.between(now, end)));
        step = latest > 0 ? FIRST_STEP : longer;
        stops.add(now.plus(step));
      }
      setClock(Collections.min(stops));
      latest = drain();
      ended += latest;
    }
    return ended;
  }

  /**
   * Delivers a callback as a service would, and drains.
   *
   * @param token what the handler gave the service
   */
  public Callbacks.Receipt deliver(String token, String body) {
    Callbacks.Receipt receipt = operations().callbacks().deliver(token, body);
    drain();
    return receipt;
  }

  /**
   * Calls the handler again for every change that is done, with the same idempotency key, as after
   * a crash between call and commit. No write-back is repeated.
   *
   * @throws IllegalStateException if no change is done, since the test would then prove nothing
   */
  public void redeliver(String trigger) {
    List<Run> done = runs(trigger).stream().filter(run -> run.status() == RunStatus.DONE).toList();
    if (done.isEmpty()) {
      throw new IllegalStateException(
          "Trigger " + trigger + " has handled no change; call drain() first");
    }
    for (Run run : done) {
      operations().history().redeliver(trigger, run.id());
      drain();
    }
  }

  /** How the trigger's changes ended, oldest first. */
  public List<Run> runs(String trigger) {
    return oldestFirst(
        cursor -> operations().history().runs(trigger, Filter.all(), cursor, Page.MAX_SIZE));
  }

  /** Oldest first. */
  public List<DeadLetter> deadLetters(String trigger) {
    return oldestFirst(
        cursor -> operations().deadLetters().list(trigger, Filter.all(), cursor, Page.MAX_SIZE));
  }

  /** Retrying dead letters, timelines, backfills and the rest. */
  public Operations operations() {
    return running(engine).operations();
  }

  /** Stands still but for {@link #advance}. Code under test can share it. */
  public Clock clock() {
    return clock;
  }

  public DataSource dataSource() {
    return running(sandbox).dataSource();
  }

  /** Runs and commits one statement. */
  public void execute(String sql, @Nullable Object... parameters) {
    running(sandbox).run(sql, parameters);
  }

  /** The rows of a query, with the driver's own values. */
  public List<Row> query(String sql, @Nullable Object... parameters) {
    return running(sandbox).run(sql, parameters);
  }

  /** Due times are stored in microseconds. */
  private void setClock(Instant time) {
    now = time.plusNanos(999).truncatedTo(ChronoUnit.MICROS);
  }

  private long pending() {
    return operations().triggers().status().stream().mapToLong(TriggerStatus::pending).sum();
  }

  private static AfterwordBuilder manualBuilder(DataSource dataSource) {
    return Afterword.builder(dataSource).settings(TriggerSettings.defaults().manual(true));
  }

  private static <T> List<T> oldestFirst(Function<@Nullable String, Page<T>> pages) {
    List<T> items = new ArrayList<>();
    String cursor = null;
    do {
      Page<T> page = pages.apply(cursor);
      items.addAll(page.items());
      cursor = page.next();
    } while (cursor != null);
    Collections.reverse(items);
    return items;
  }

  private static <T> T running(@Nullable T part) {
    if (part == null) {
      throw new IllegalStateException(
          "The kit runs only during a test; put @RegisterExtension on its field");
    }
    return part;
  }
}
