package io.afterword.messaging;

import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.Afterword;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.AfterwordException;
import io.afterword.core.Operations;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import io.afterword.core.operations.TriggerStatus;
import io.afterword.core.operations.Triggers;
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
    Runnable install = () -> withSubscribers(queue, Afterword.builder(dataSource)).install();
    store.create(queue.name(), queue.format.name(), queue.subscribers.isEmpty() ? null : install);
  }

  /**
   * Has the builder's engine run the queue's subscribers, and removes its handled messages from now
   * until {@link Messaging#close}. The queue must have been created.
   */
  public void attach(MessageQueue queue, AfterwordBuilder builder) {
    store.require(queue.name());
    store.attach(queue.name(), () -> sweep(queue), withSubscribers(queue, builder));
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
    store.setStopped(Names.check("queue", queue), true);
  }

  /** Resumes all subscribers. */
  public void start(String queue) {
    store.setStopped(Names.check("queue", queue), false);
  }

  /**
   * Removes a subscriber, which no engine may be running.
   *
   * @param discardPending whether to go ahead although it has messages or dead letters
   */
  public void unsubscribe(String queue, String subscriber, boolean discardPending) {
    String name = store.require(Names.check("queue", queue)).name();
    store.unsubscribe(name, Names.check("subscriber", subscriber), discardPending);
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
      store.drop(name, discardPending);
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
    storage.checkNotRunning(store.table(name));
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
    Triggers controls = Operations.connect(dataSource).triggers();
    List<TriggerStatus> statuses =
        storage.triggersOn(store.table(queue.name())).stream().map(controls::status).toList();
    return new QueueStatus(queue.name(), queue.format(), queue.stopped(), statuses);
  }

  private AfterwordBuilder withSubscribers(MessageQueue queue, AfterwordBuilder builder) {
    for (Subscriber subscriber : subscribers(queue)) {
      String name = QueueStorage.trigger(queue.name(), subscriber.name);
      // The row with an id below zero is the table's sentinel, which a backfill would find.
      String when =
          "NEW.id > 0" + (subscriber.rule.isEmpty() ? "" : " AND (" + subscriber.rule + "\n)");
      Trigger<Row> trigger =
          Trigger.named(name)
              .table(store.table(queue.name()))
              .columns("*")
              .when(when)
              .repeatable(subscriber.repeatable)
              .handler(new Admission(queue.format, clock).guard(subscriber.handler));
      builder.trigger(subscriber.alert == null ? trigger : trigger.alert(subscriber.alert));
      TriggerSettings own = subscriber.settings;
      builder.settings(
          name,
          own.orderBy(own.orderBy().orElse("NEW.ordering_key"))
              .priority(own.priority().orElse("NEW.priority")));
    }
    return builder;
  }

  /**
   * An invalid message must become a dead letter even if it matches no rule. Once installed, the
   * checker stays, since a trigger that nobody runs would hold every message for ever.
   */
  private List<Subscriber> subscribers(MessageQueue queue) {
    List<Subscriber> all = new ArrayList<>(queue.subscribers);
    boolean mayGoUnseen =
        !queue.format.equals(MessageFormat.text())
            && all.stream().noneMatch(subscriber -> subscriber.rule.isEmpty());
    String checker = QueueStorage.trigger(queue.name(), QueueStorage.CHECKER);
    if (!all.isEmpty()
        && (mayGoUnseen || storage.triggersOn(store.table(queue.name())).contains(checker))) {
      all.add(Subscriber.named(QueueStorage.CHECKER, change -> Outcome.done()));
    }
    return all;
  }
}
