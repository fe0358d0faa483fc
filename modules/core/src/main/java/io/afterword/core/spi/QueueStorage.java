package io.afterword.core.spi;

import io.afterword.Outcome;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.AfterwordException;
import io.afterword.core.internal.delivery.Expiry;
import io.afterword.core.internal.dialect.QueueTables;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.retention.QueuePruner;
import io.afterword.core.internal.schema.SqlExpression;
import io.afterword.core.internal.store.QueueStore;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.spi.shared.QueueMessage;
import io.afterword.core.spi.shared.StoredQueue;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The steps by which the messaging module keeps its queues. All but {@link #send} can be repeated.
 */
public final class QueueStorage {
  /** Ends a run as expired. */
  public static final Outcome EXPIRED = Expiry.PASSED;

  private static final Duration SWEEP_PAUSE = Duration.ofMinutes(1);

  private final MessagingStorage storage;
  private final QueueStore store;

  public QueueStorage(MessagingStorage storage) {
    this.storage = storage;
    this.store = new QueueStore(storage.stores.database());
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

  /** Makes the queue unless it exists, in which case it may be given the format. */
  public void create(String name, String format, boolean replaceFormat) {
    storage.change(
        "create queue " + name,
        session -> {
          storage.migrations.apply(session);
          if (find(session, name).isEmpty()) {
            store.create(session, name, format);
          } else if (replaceFormat) {
            store.setFormat(session, name, format);
          }
        });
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

  public void setStopped(String name, boolean stopped) {
    storage.change(
        (stopped ? "stop" : "start") + " queue " + name,
        session -> store.setStopped(session, name, stopped));
  }

  /** Has the queue take messages if it has a subscriber, which is any trigger but the checker. */
  public void open(String name, String checker) {
    storage.change(
        "open queue " + name,
        session -> {
          List<String> triggers = storage.triggersOn(session, StoredQueue.table(name));
          store.setSubscribed(session, name, !triggers.stream().allMatch(checker::equals));
        });
  }

  /** Comes before the last hook goes, so that a removal that stops half way swallows no message. */
  public void close(String name) {
    storage.change("close queue " + name, session -> store.setSubscribed(session, name, false));
  }

  public void drop(String name) {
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

  public void detach(String name) {
    storage.upkeep.cancel("queue " + name);
  }

  private Optional<StoredQueue> find(Session session, String name) throws SQLException {
    return store.all(session).stream().filter(queue -> queue.name().equals(name)).findFirst();
  }

  private static AfterwordException missing(String name) {
    return new AfterwordException("There is no queue " + name + "; create it first");
  }
}
