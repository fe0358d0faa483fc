package io.afterword.messaging;

import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.AfterwordException;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.core.spi.MessagingStorage;
import io.afterword.core.spi.QueueStorage;
import io.afterword.core.spi.shared.QueueMessage;
import io.afterword.core.spi.shared.StoredQueue;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;

/**
 * Named queues with subscribers. Every method but {@code send} is safe to repeat, and throws {@link
 * AfterwordException} if the database fails or the request does not apply.
 */
public final class Queues {
  private final MessagingStorage storage;
  private final QueueStorage store;
  private final DataSource dataSource;
  private final Clock clock;

  Queues(MessagingStorage storage, DataSource dataSource, Clock clock) {
    this.storage = storage;
    this.store = new QueueStorage(storage);
    this.dataSource = dataSource;
    this.clock = clock;
  }

  /**
   * Makes what is missing of the queue and installs its subscribers, who get every message sent
   * from now on. It runs no DDL if all is in place, and leaves other subscribers alone. On a
   * read-only server that has the queue, it is done after the promotion.
   */
  public void create(MessageQueue queue) {
    if (exists(queue.name())) {
      storage.whenWritable("the definition of queue " + queue.name(), () -> install(queue));
    } else {
      install(queue);
    }
  }

  private void install(MessageQueue queue) {
    String name = queue.name();
    store.create(name, queue.format.name(), !queue.subscribers.isEmpty());
    if (!queue.subscribers.isEmpty()) {
      AfterwordBuilder installer = Afterword.builder(dataSource);
      new Subscriptions(queue, subscribers(queue.name()), clock).addTo(installer);
      installer.install();
    }
    open(name);
    if (store.require(name).stopped()) {
      stop(name);
    }
  }

  /**
   * Has the builder's engine run the queue's subscribers, and removes its handled messages from now
   * until {@link Messaging#close}. The queue must have been created.
   */
  public void attach(MessageQueue queue, AfterwordBuilder builder) {
    store.require(queue.name());
    new Subscriptions(queue, subscribers(queue.name()), clock).addTo(builder);
    store.attach(queue.name(), () -> sweep(queue), builder);
  }

  public boolean exists(String queue) {
    return store.find(Names.check("queue", queue)).isPresent();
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
    List<QueueMessage> contents = messages.stream().map(message -> message.content).toList();
    store.send(connection, Names.check("queue", queue), contents, clock.instant());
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
    String name = store.require(Names.check("queue", queue)).name();
    String trigger = MessageQueue.trigger(name, Names.check("subscriber", subscriber));
    List<String> others = new ArrayList<>(subscribers(name).names());
    if (others.remove(trigger)) {
      others.remove(MessageQueue.trigger(name, MessageQueue.CHECKER));
      if (others.isEmpty()) {
        storage.checkRemovable(trigger, discardPending);
        store.close(name);
      }
      subscribers(name).uninstall(trigger, discardPending);
    }
    open(name);
  }

  /**
   * Removes a queue with its messages and subscribers, which no engine may be running.
   *
   * @param discardPending whether to go ahead although messages wait or dead letters remain
   */
  public void drop(String queue, boolean discardPending) {
    String name = Names.check("queue", queue);
    if (store.find(name).isPresent()) {
      checkDroppable(name, discardPending);
      store.detach(name);
      store.close(name);
      Followers subscribers = subscribers(name);
      subscribers.names().forEach(trigger -> subscribers.uninstall(trigger, discardPending));
      store.drop(name);
    }
  }

  /** Every queue, in alphabetical order; none if none was ever created. */
  public List<QueueStatus> list() {
    return store.all().stream().map(this::status).toList();
  }

  public QueueStatus status(String queue) {
    return status(store.require(Names.check("queue", queue)));
  }

  /**
   * Removes the messages that are past the queue's retention and that no subscriber needs, and
   * returns their number. An attached queue is swept every minute.
   */
  public long sweep(MessageQueue queue) {
    return store.sweep(queue.name(), clock.instant(), queue.retention);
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

  private QueueStatus status(StoredQueue queue) {
    Followers subscribers = subscribers(queue.name());
    List<TriggerStatus> statuses =
        subscribers.names().stream().map(name -> subscribers.controls().status(name)).toList();
    return new QueueStatus(queue.name(), queue.format(), queue.stopped(), statuses);
  }

  private Followers setStopped(String queue, boolean stopped) {
    String name = store.require(Names.check("queue", queue)).name();
    store.setStopped(name, stopped);
    return subscribers(name);
  }

  private void open(String name) {
    store.open(name, MessageQueue.trigger(name, MessageQueue.CHECKER));
  }

  private Followers subscribers(String name) {
    return new Followers(storage, dataSource, store.table(name));
  }
}
