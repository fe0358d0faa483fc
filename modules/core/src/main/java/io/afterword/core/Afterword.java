package io.afterword.core;

import io.afterword.core.internal.admin.JdbcOperations;
import io.afterword.core.internal.counters.Meter;
import io.afterword.core.internal.engine.Supervisor;
import java.time.Duration;
import javax.sql.DataSource;

/**
 * A running engine.
 *
 * <pre>{@code
 * try (Afterword afterword =
 *     Afterword.builder(dataSource).entity(Address.class).handler(new Geocoder(maps)).start()) {
 *   // inserts and edits from any client now get coordinates
 * }
 * }</pre>
 */
public final class Afterword implements AutoCloseable {
  private final Supervisor engine;

  Afterword(Supervisor engine) {
    this.engine = engine;
  }

  /** The DataSource should be a pool. It stays the caller's to close, after the engine. */
  public static AfterwordBuilder builder(DataSource dataSource) {
    return new AfterwordBuilder(dataSource).listener(new Meter());
  }

  /** The operator's controls, on this engine's database and by its clock. */
  public Operations operations() {
    return new JdbcOperations(engine.stores(), engine.clock());
  }

  public Health health() {
    return engine.health();
  }

  /**
   * Handles every change that can be handled now, those of manual triggers too, and returns how
   * many ended meanwhile. Changes that wait for a time, such as a retry, are left.
   *
   * @throws AfterwordException if work is still going on after the time-out
   */
  public long drain(Duration timeout) {
    return engine.settle(true, timeout);
  }

  /**
   * As {@link #drain}, but calls no manual trigger's handler and hurries no batch that is filling.
   */
  public long awaitIdle(Duration timeout) {
    return engine.settle(false, timeout);
  }

  /** Lets calls in progress finish, for up to the shutdown grace, and hands over to a standby. */
  @Override
  public void close() {
    engine.close();
  }

  /** Stops at once, leaving the database as a crash would. For tests and demonstrations. */
  public void halt() {
    engine.halt();
  }
}
