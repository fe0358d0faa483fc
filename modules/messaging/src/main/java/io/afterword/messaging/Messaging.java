package io.afterword.messaging;

import static java.util.Objects.requireNonNull;

import io.afterword.core.Installation;
import io.afterword.core.spi.MessagingStorage;
import java.time.Clock;
import java.util.List;
import javax.sql.DataSource;

/**
 * The queues and streams of one database. It is thread-safe and holds no connection between calls.
 *
 * <pre>{@code
 * try (Messaging messaging = Messaging.in(dataSource)) {
 *   AfterwordBuilder builder = Afterword.builder(dataSource);
 *   messaging.queues().create(orders);
 *   messaging.queues().attach(orders, builder);
 *   try (Afterword afterword = builder.start()) {
 *     messaging.queues().send(connection, "orders", Message.of("{}"));
 *   }
 * }
 * }</pre>
 *
 * <p>Once a queue or stream is attached, one thread removes handled messages and fits streams to
 * altered tables. Closing ends it.
 */
public final class Messaging implements AutoCloseable {
  private final MessagingStorage storage;
  private final Queues queues;
  private final Streams streams;

  private Messaging(DataSource dataSource, Clock clock) {
    this.storage = new MessagingStorage(dataSource);
    this.queues = new Queues(storage, dataSource, clock);
    this.streams = new Streams(storage, dataSource);
  }

  /** Changes nothing in the database, and starts no thread. */
  public static Messaging in(DataSource dataSource) {
    return in(dataSource, Clock.systemUTC());
  }

  /** With the clock that the engine was given, for messages' delay, expiry and retention. */
  public static Messaging in(DataSource dataSource, Clock clock) {
    return new Messaging(requireNonNull(dataSource, "dataSource"), requireNonNull(clock, "clock"));
  }

  public Queues queues() {
    return queues;
  }

  public Streams streams() {
    return streams;
  }

  /**
   * Drops every queue and stream, and then this module's tables and procedures. Call it before
   * {@link Installation#uninstallAll}. It can be repeated.
   *
   * @param discardPending whether to go ahead although messages or changes would be lost
   */
  public void uninstall(boolean discardPending) {
    List<String> queueNames = queues.list().stream().map(QueueStatus::name).toList();
    List<String> streamNames = streams.list().stream().map(StreamStatus::name).toList();
    queueNames.forEach(name -> queues.checkDroppable(name, discardPending));
    streamNames.forEach(name -> streams.checkDroppable(name, discardPending));
    queueNames.forEach(name -> queues.drop(name, discardPending));
    streamNames.forEach(name -> streams.drop(name, discardPending));
    storage.remove();
  }

  @Override
  public void close() {
    storage.close();
  }
}
