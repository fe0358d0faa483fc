package io.afterword.messaging;

import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.AfterwordException;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.TriggerStatus;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Named queues with subscribers. Every method but {@code send} is safe to repeat, and throws {@link
 * AfterwordException} if the database fails or the request does not apply.
 */
public final class Queues {
  private static final Duration SWEEP_PAUSE = Duration.ofMinutes(1);

  private final Schema schema;
  private final QueueStore store;
  private final Clock clock;
  private final Housekeeper housekeeper;

  Queues(Schema schema, Clock clock, Housekeeper housekeeper) {
    this.schema = schema;
    this.store = new QueueStore(schema);
    this.clock = clock;
    this.housekeeper = housekeeper;
  }

  /**
   * Makes what is missing of the queue and installs its subscribers, who get every message sent
   * from now on. It runs no DDL if all is in place, and leaves other subscribers alone. On a
   * read-only server that has the queue, it is done after the promotion.
   */
  public void create(MessageQueue queue) {
    if (exists(queue.name()) && schema.isReadOnly()) {
      housekeeper.afterPromotion(
          "the definition of queue " + queue.name(), schema, () -> install(queue));
    } else {
      install(queue);
    }
  }

  private void install(MessageQueue queue) {
    String name = queue.name();
    schema.change("create queue " + name, session -> store.create(session, queue));
    if (!queue.subscribers.isEmpty()) {
      AfterwordBuilder installer = Afterword.builder(schema.dataSource());
      new Subscriptions(schema, queue, clock).addTo(installer);
      installer.install();
    }
    noteSubscribers(name);
    if (require(name).stopped()) {
      stop(name);
    }
  }

  /**
   * Has the builder's engine run the queue's subscribers, and removes its handled messages from now
   * until {@link Messaging#close}. The queue must have been created.
   */
  public void attach(MessageQueue queue, AfterwordBuilder builder) {
    require(queue.name());
    new Subscriptions(schema, queue, clock).addTo(builder);
    housekeeper.repeat("queue " + queue.name(), SWEEP_PAUSE, () -> sweep(queue));
    builder.listener(housekeeper);
  }

  public boolean exists(String queue) {
    return find(Names.check("queue", queue)).isPresent();
  }

  /**
   * Sends in the connection's transaction: subscribers get the message if and when that commits.
   *
   * @throws AfterwordException if there is no such queue, or it has no subscriber
   */
  public void send(Connection connection, String queue, Message message) throws SQLException {
    send(connection, queue, List.of(message));
  }

  /** Sends many messages, in order, with few statements. */
  public void send(Connection connection, String queue, List<Message> messages)
      throws SQLException {
    store.send(new Session(connection), Names.check("queue", queue), messages, Micros.now(clock));
  }

  /** Pauses all subscribers. Messages can still be sent, and wait for {@link #start}. */
  public void stop(String queue) {
    Followers subscribers = setStopped(queue, true);
    subscribers.names().forEach(name -> subscribers.controls().pause(name));
  }

  /** Resumes all subscribers. */
  public void start(String queue) {
    Followers subscribers = setStopped(queue, false);
    subscribers.names().forEach(name -> subscribers.controls().resume(name));
  }

  /**
   * Removes a subscriber, which no engine may be running.
   *
   * @param discardPending whether to go ahead although it has messages or dead letters
   */
  public void unsubscribe(String queue, String subscriber, boolean discardPending) {
    String name = require(Names.check("queue", queue)).name();
    String trigger = MessageQueue.trigger(name, Names.check("subscriber", subscriber));
    List<String> others = new ArrayList<>(subscribers(name).names());
    if (others.remove(trigger)) {
      others.remove(MessageQueue.trigger(name, MessageQueue.CHECKER));
      if (others.isEmpty()) {
        subscribers(name).checkRemovable(trigger, discardPending);
        close(name);
      }
      subscribers(name).uninstall(trigger, discardPending);
    }
    noteSubscribers(name);
  }

  /**
   * Removes a queue with its messages and subscribers, which no engine may be running.
   *
   * @param discardPending whether to go ahead although messages wait or dead letters remain
   */
  public void drop(String queue, boolean discardPending) {
    String name = Names.check("queue", queue);
    if (find(name).isPresent()) {
      checkDroppable(name, discardPending);
      housekeeper.cancel("queue " + name);
      close(name);
      Followers subscribers = subscribers(name);
      subscribers.names().forEach(trigger -> subscribers.uninstall(trigger, discardPending));
      schema.change("drop queue " + name, session -> store.drop(session, name));
    }
  }

  /** Every queue, in alphabetical order; none if none was ever created. */
  public List<QueueStatus> list() {
    return schema.run("list the queues", store::all).stream().map(this::status).toList();
  }

  public QueueStatus status(String queue) {
    return status(require(Names.check("queue", queue)));
  }

  /**
   * Removes the messages that are past the queue's retention and that no subscriber needs, and
   * returns their number. An attached queue is swept every minute.
   */
  public long sweep(MessageQueue queue) {
    long sentBy = Micros.now(clock) - Micros.of(queue.retention);
    return schema.run(
        "sweep queue " + queue.name(),
        session -> new Sweeper(schema, queue.name()).sweep(session, sentBy));
  }

  void checkDroppable(String name, boolean discardPending) {
    subscribers(name).checkNotRunning();
    if (!discardPending) {
      QueueStatus status = status(name);
      if (status.depth() + status.dead() > 0) {
        throw new AfterwordException(
            "Queue %s has %s waiting messages and %s dead letters; let its subscribers finish them, or say that they may be discarded"
                .formatted(name, status.depth(), status.dead()));
      }
    }
  }

  private QueueStatus status(QueueStore.Entry queue) {
    Followers subscribers = subscribers(queue.name());
    List<TriggerStatus> statuses =
        subscribers.names().stream().map(name -> subscribers.controls().status(name)).toList();
    return new QueueStatus(queue.name(), queue.format(), queue.stopped(), statuses);
  }

  private Followers setStopped(String queue, boolean stopped) {
    String name = require(Names.check("queue", queue)).name();
    schema.change(
        (stopped ? "stop" : "start") + " queue " + name,
        session -> store.setStopped(session, name, stopped));
    return subscribers(name);
  }

  /** Comes before the last hook goes, so that a removal that stops half way swallows no message. */
  private void close(String name) {
    schema.change("close queue " + name, session -> store.setSubscribed(session, name, false));
  }

  private void noteSubscribers(String name) {
    String checker = MessageQueue.trigger(name, MessageQueue.CHECKER);
    schema.change(
        "open queue " + name,
        session ->
            store.setSubscribed(
                session,
                name,
                subscribers(name).installed(session).stream()
                    .anyMatch(trigger -> !trigger.name().equals(checker))));
  }

  private Followers subscribers(String name) {
    return new Followers(schema, MessageQueue.table(name));
  }

  private QueueStore.Entry require(String name) {
    return find(name).orElseThrow(() -> QueueStore.missing(name));
  }

  private Optional<QueueStore.Entry> find(String name) {
    return schema.run("look for queue " + name, session -> store.find(session, name));
  }
}
