package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.dialect.QueueTables;
import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.spi.shared.QueueMessage;
import io.afterword.core.spi.shared.StoredQueue;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The list of queues, and their tables. To change the list, the caller holds the schema lock. */
public record QueueStore(Database database) {
  public List<StoredQueue> all(Session session) throws SQLException {
    String sql = "SELECT name, format, stopped, subscribed FROM afterword_queues ORDER BY name";
    return database.dialect().catalog().exists(session, "afterword_queues")
        ? session.query(
            sql,
            row ->
                new StoredQueue(
                    row.getString(1), row.getString(2), row.getBoolean(3), row.getBoolean(4)))
        : List.of();
  }

  public void create(Session session, String name, String format) throws SQLException {
    session.execute(tables().create(table(name)));
    // A permanent row: into an empty table InnoDB may insert in bulk, under a table lock.
    String permanent =
        "{upsert} %s (id, body, ordering_key, priority, sent_at, due_at, expires_at) VALUES (-1, '', NULL, 0, 0, NULL, NULL)";
    session.execute(database.dialect().statement(permanent, table(name)));
    session.update("INSERT INTO afterword_queues (name, format) VALUES (?, ?)", name, format);
  }

  public void setFormat(Session session, String name, String format) throws SQLException {
    session.update("UPDATE afterword_queues SET format = ? WHERE name = ?", format, name);
  }

  public void setSubscribed(Session session, String name, boolean subscribed) throws SQLException {
    session.update("UPDATE afterword_queues SET subscribed = ? WHERE name = ?", subscribed, name);
    tables().writeProcedures(session, all(session));
  }

  public void setStopped(Session session, String name, boolean stopped) throws SQLException {
    session.update("UPDATE afterword_queues SET stopped = ? WHERE name = ?", stopped, name);
  }

  /** The entry goes after the table, so that a repeat still finds the queue. */
  public void drop(Session session, String name) throws SQLException {
    String drop = "DROP TABLE IF EXISTS " + table(name);
    database.dialect().capture().alter(session, StoredQueue.table(name), drop);
    session.update("DELETE FROM afterword_queues WHERE name = ?", name);
    tables().writeProcedures(session, all(session));
  }

  /** Empty if there is no such queue. */
  public Optional<Boolean> isSubscribed(Session session, String name) throws SQLException {
    try {
      return session.first(
          "SELECT subscribed FROM afterword_queues WHERE name = ?", row -> row.getBoolean(1), name);
    } catch (SQLException e) {
      if (!Fault.isMissingTable(e)) {
        throw e;
      }
      return Optional.empty();
    }
  }

  public void send(Session session, String name, List<QueueMessage> messages, long now)
      throws SQLException {
    List<List<@Nullable Object>> rows = new ArrayList<>(messages.size());
    for (QueueMessage message : messages) {
      rows.add(
          Arrays.asList(
              message.body(),
              message.orderingKey(),
              message.priority(),
              now,
              message.delay().isZero() ? null : now + Micros.of(message.delay()),
              message.expiry() == null ? null : now + Micros.of(message.expiry())));
    }
    session.insert(
        "INSERT INTO %s (body, ordering_key, priority, sent_at, due_at, expires_at)"
            .formatted(table(name)),
        rows);
  }

  /** Of the next messages after an id, the ids of those that were sent by a time. */
  public List<Long> sentBy(Session session, String name, long after, int window, long time)
      throws SQLException {
    String sql =
        "SELECT id FROM (SELECT id, sent_at FROM %s WHERE id > ? ORDER BY id LIMIT %s) m WHERE sent_at <= ? ORDER BY id";
    return session.numbers(sql.formatted(table(name), window), after, time);
  }

  public int delete(Session session, String name, List<Long> ids) throws SQLException {
    return tables().delete(session, table(name), ids);
  }

  private QueueTables tables() {
    return database.dialect().queues();
  }

  private String table(String name) {
    return database.dialect().identifier(database.fold(StoredQueue.table(name)));
  }
}
