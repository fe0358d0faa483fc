package io.afterword.messaging;

import static java.util.stream.Collectors.joining;

import io.afterword.core.AfterwordException;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Micros;
import io.afterword.messaging.internal.H2Procedures;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The list of queues, their tables, and the procedures that send to them. */
record QueueStore(Schema schema) {
  private static final String TEXT = " LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin";
  private static final String COLUMNS =
      " (body, ordering_key, priority, sent_at, due_at, expires_at)";

  /** Without a subscriber, a queue refuses messages, since nobody would ever get them. */
  record Entry(String name, String format, boolean stopped, boolean subscribed) {}

  List<Entry> all(Session session) throws SQLException {
    return schema.exists(session)
        ? session.query(
            "SELECT name, format, stopped, subscribed FROM afterword_queues ORDER BY name",
            row ->
                new Entry(row.getString(1), row.getString(2), row.getBoolean(3), row.getBoolean(4)))
        : List.of();
  }

  Optional<Entry> find(Session session, String name) throws SQLException {
    return all(session).stream().filter(entry -> entry.name().equals(name)).findFirst();
  }

  /** The caller holds the schema lock, as for every change below. */
  void create(Session session, MessageQueue queue) throws SQLException {
    schema.install(session);
    if (find(session, queue.name()).isEmpty()) {
      session.execute(
          """
          CREATE TABLE IF NOT EXISTS %s (
            id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
            body %s NOT NULL,
            ordering_key VARCHAR(%s),
            priority INT NOT NULL DEFAULT 0,
            sent_at BIGINT NOT NULL,
            due_at BIGINT,
            expires_at BIGINT)%s
          """
              .formatted(
                  table(queue.name()),
                  schema.isMariaDb() ? "LONGTEXT" : "VARCHAR",
                  Message.MAX_KEY,
                  schema.tableOptions()));
      // A permanent row: into an empty table InnoDB may insert in bulk, under a table lock.
      session.execute(
          "%s %s VALUES (-1, '', NULL, 0, 0, NULL, NULL)"
              .formatted(schema.dialect().upsert(), table(queue.name())));
      session.update(
          "INSERT INTO afterword_queues (name, format) VALUES (?, ?)",
          queue.name(),
          queue.format.name());
    } else if (!queue.subscribers.isEmpty()) {
      session.update(
          "UPDATE afterword_queues SET format = ? WHERE name = ?",
          queue.format.name(),
          queue.name());
    }
  }

  void setSubscribed(Session session, String name, boolean subscribed) throws SQLException {
    session.update("UPDATE afterword_queues SET subscribed = ? WHERE name = ?", subscribed, name);
    writeProcedures(session);
  }

  void setStopped(Session session, String name, boolean stopped) throws SQLException {
    session.update("UPDATE afterword_queues SET stopped = ? WHERE name = ?", stopped, name);
  }

  /** The entry goes after the table, so that a repeat still finds the queue. */
  void drop(Session session, String name) throws SQLException {
    schema.alter(session, MessageQueue.table(name), "DROP TABLE IF EXISTS " + table(name));
    session.update("DELETE FROM afterword_queues WHERE name = ?", name);
    writeProcedures(session);
  }

  /** Runs on the sender's connection, in the sender's transaction. */
  void send(Session session, String name, List<Message> messages, long now) throws SQLException {
    Optional<Boolean> subscribed;
    try {
      subscribed =
          session.first(
              "SELECT subscribed FROM afterword_queues WHERE name = ?",
              row -> row.getBoolean(1),
              name);
    } catch (SQLException e) {
      if (!String.valueOf(e.getSQLState()).startsWith("42S")) {
        throw e;
      }
      subscribed = Optional.empty();
    }
    if (!subscribed.orElseThrow(() -> missing(name))) {
      throw new AfterwordException(unsubscribed(name));
    }
    List<List<@Nullable Object>> rows = new ArrayList<>(messages.size());
    for (Message message : messages) {
      rows.add(
          Arrays.asList(
              message.body,
              message.orderingKey,
              message.priority,
              now,
              message.delay.isZero() ? null : now + Micros.of(message.delay),
              message.expiry == null ? null : now + Micros.of(message.expiry)));
    }
    session.insert("INSERT INTO " + table(name) + COLUMNS, rows);
  }

  static AfterwordException missing(String name) {
    return new AfterwordException("There is no queue " + name + "; create it first");
  }

  private static String unsubscribed(String name) {
    return "Queue " + name + " has no subscriber to get the message; create it with one first";
  }

  /** A trigger may not run dynamic SQL, so the procedure has a branch for each queue. */
  private void writeProcedures(Session session) throws SQLException {
    if (!schema.isMariaDb()) {
      for (String name : List.of("afterword_send", "afterword_send_with")) {
        session.execute(
            "CREATE ALIAS IF NOT EXISTS %s FOR '%s.send'"
                .formatted(name, H2Procedures.class.getName()));
      }
      return;
    }
    String branches = all(session).stream().map(this::branch).collect(joining());
    schema.procedure(
        session,
        "afterword_send_with",
        "queue%1$s, body%1$s, ordering_key%1$s, delay_seconds DECIMAL(16,6), expiry_seconds DECIMAL(16,6), priority INT"
            .formatted(TEXT),
        """
        BEGIN
          DECLARE aw_now BIGINT DEFAULT %s;
          DECLARE aw_last_id BIGINT UNSIGNED DEFAULT LAST_INSERT_ID();
          DECLARE aw_error%s DEFAULT CONCAT('There is no queue ', IFNULL(LEFT(queue, 60), 'NULL'), '; create it first');
          IF body IS NULL THEN
            SIGNAL SQLSTATE '22004' SET MESSAGE_TEXT = 'Expected a message, found NULL';
          ELSEIF CHAR_LENGTH(ordering_key) > %3$s THEN
            SIGNAL SQLSTATE '22001' SET MESSAGE_TEXT = 'An ordering key has at most %3$s characters; use a digest of it';
          ELSEIF delay_seconds < 0 OR expiry_seconds <= IFNULL(delay_seconds, 0) THEN
            SIGNAL SQLSTATE '22023' SET MESSAGE_TEXT = 'Expected a delay of zero or more and an expiry above it';
        %4$s  ELSE
            SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = aw_error;
          END IF;
          DO LAST_INSERT_ID(aw_last_id);
        END"""
            .formatted(schema.dialect().now(), TEXT, Message.MAX_KEY, branches));
    schema.procedure(
        session,
        "afterword_send",
        "queue%1$s, body%1$s".formatted(TEXT),
        "CALL afterword_send_with(queue, body, NULL, NULL, NULL, NULL)");
  }

  private String branch(Entry queue) {
    String statement =
        queue.subscribed()
            ? "INSERT INTO "
                + table(queue.name())
                + COLUMNS
                + " VALUES (body, ordering_key, IFNULL(priority, 0), aw_now,"
                + " aw_now + NULLIF(delay_seconds, 0) * 1000000, aw_now + expiry_seconds * 1000000)"
            : "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = '" + unsubscribed(queue.name()) + "'";
    return "  ELSEIF LOWER(queue) = '%s' THEN\n    %s;\n".formatted(queue.name(), statement);
  }

  private String table(String name) {
    return schema.quote(MessageQueue.table(name));
  }
}
