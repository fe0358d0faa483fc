package io.afterword.core.spi;

import io.afterword.Outcome;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.AfterwordException;
import io.afterword.core.internal.admin.JdbcOperations;
import io.afterword.core.internal.delivery.Expiry;
import io.afterword.core.internal.dialect.QueueTables;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.retention.QueuePruner;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.store.QueueStore;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Triggers;
import io.afterword.core.spi.shared.QueueMessage;
import io.afterword.core.spi.shared.StoredQueue;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The queues of one database. Each operation but {@link #send} can be repeated. */
public final class QueueStorage {
  /** Ends a run as expired. */
  public static final Outcome EXPIRED = Expiry.PASSED;

  /** The subscriber that finds invalid messages which no rule would match. */
  public static final String CHECKER = "format";

  private static final Duration SWEEP_PAUSE = Duration.ofMinutes(1);

  private final MessagingStorage storage;
  private final QueueStore store;

  public QueueStorage(MessagingStorage storage) {
    this.storage = storage;
    this.store = new QueueStore(storage.stores.database());
  }

  public static String trigger(String queue, String subscriber) {
    return queue + "-" + subscriber;
  }

  /** Throws {@link IllegalArgumentException} unless a subscriber's rule is one SQL expression. */
  public static void checkRule(String rule) {
    SqlExpression.parse(rule).references();
  }

  /** A subscriber's answer to a batch, refused as the engine would refuse it. */
  public static List<Outcome> outcomes(@Nullable List<Outcome> answer, int expected) {
    return BoundTrigger.outcomes(answer, expected);
  }

  /** In alphabetical order. */
  public List<StoredQueue> all() {
    return storage.lookUp("list the queues", store::all);
  }

  public Optional<StoredQueue> find(String name) {
    return storage.lookUp("look for queue " + name, session -> find(session, name));
  }

  public StoredQueue require(String name) {
    return find(name).orElseThrow(() -> missing(name));
  }

  /** The queue's table, as the database spells it. */
  public String table(String name) {
    return storage.stores.database().fold(StoredQueue.table(name));
  }

  /** Makes what is missing. An existing queue is given the format only along with subscribers. */
  public void create(String name, String format, @Nullable Runnable installSubscribers) {
    storage.define(
        "queue " + name, find(name).isPresent(), () -> install(name, format, installSubscribers));
  }

  /** Runs in the sender's transaction. */
  public void send(Connection connection, String name, List<QueueMessage> messages, Instant now)
      throws SQLException {
    Session session = new Session(connection);
    if (!store.isSubscribed(session, name).orElseThrow(() -> missing(name))) {
      throw new AfterwordException(QueueTables.unsubscribed(name));
    }
    store.send(session, name, messages, Micros.of(now));
  }

  /** Pauses or resumes all subscribers, and those that are added later. */
  public void setStopped(String name, boolean stopped) {
    require(name);
    storage.change(
        (stopped ? "stop" : "start") + " queue " + name,
        session -> store.setStopped(session, name, stopped));
    Triggers controls = new JdbcOperations(storage.stores, Clock.systemUTC()).triggers();
    storage.triggersOn(table(name)).forEach(stopped ? controls::pause : controls::resume);
  }

  public void unsubscribe(String name, String subscriber, boolean discardPending) {
    String trigger = trigger(name, subscriber);
    List<String> others = new ArrayList<>(storage.triggersOn(table(name)));
    if (others.remove(trigger)) {
      if (!hasSubscriber(name, others)) {
        storage.uninstaller.checkRemovable(trigger, discardPending);
        close(name);
      }
      storage.uninstaller.removeTrigger(trigger, discardPending);
    }
    open(name);
  }

  public void drop(String name, boolean discardPending) {
    storage.upkeep.cancel("queue " + name);
    close(name);
    storage
        .triggersOn(table(name))
        .forEach(each -> storage.uninstaller.removeTrigger(each, discardPending));
    storage.change("drop queue " + name, session -> store.drop(session, name));
  }

  /** Removes the old messages that no subscriber needs, and returns their number. */
  public long sweep(String name, Instant now, Duration retention) {
    long sentBy = Micros.of(now) - Micros.of(retention);
    return storage.run(
        "sweep queue " + name,
        session -> new QueuePruner(storage.stores, name).prune(session, sentBy));
  }

  /** Repeats the sweep, and reports its failures in the health of the builder's engine. */
  public void attach(String name, Runnable sweep, AfterwordBuilder builder) {
    storage.upkeep.repeat("queue " + name, SWEEP_PAUSE, sweep);
    builder.listener(storage.upkeep);
  }

  private void install(String name, String format, @Nullable Runnable installSubscribers) {
    storage.change(
        "create queue " + name,
        session -> {
          storage.migrations.apply(session);
          if (find(session, name).isEmpty()) {
            store.create(session, name, format);
          } else if (installSubscribers != null) {
            store.setFormat(session, name, format);
          }
        });
    Optional.ofNullable(installSubscribers).ifPresent(Runnable::run);
    open(name);
    if (require(name).stopped()) {
      setStopped(name, true);
    }
  }

  /** Has the queue take messages if it has a subscriber. */
  private void open(String name) {
    storage.change(
        "open queue " + name,
        session ->
            store.setSubscribed(
                session, name, hasSubscriber(name, storage.triggersOn(session, table(name)))));
  }

  /** Comes before the last hook goes, so that a removal that stops half way swallows no message. */
  private void close(String name) {
    storage.change("close queue " + name, session -> store.setSubscribed(session, name, false));
  }

  private static boolean hasSubscriber(String name, List<String> triggers) {
    return !triggers.stream().allMatch(trigger(name, CHECKER)::equals);
  }

  private Optional<StoredQueue> find(Session session, String name) throws SQLException {
    return store.all(session).stream().filter(queue -> queue.name().equals(name)).findFirst();
  }

  private static AfterwordException missing(String name) {
    return new AfterwordException("There is no queue " + name + "; create it first");
  }
}
