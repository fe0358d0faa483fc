package io.afterword.core.internal.mariadb;

import static io.afterword.core.internal.mariadb.MariaDbDialect.quote;
import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.dialect.QueueTables;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.spi.shared.QueueMessage;
import io.afterword.core.spi.shared.StoredQueue;
import java.sql.SQLException;
import java.util.List;

/** The tables of queues, and the procedures that send to them. */
final class MariaDbQueues implements QueueTables {
  private static final String TEXT = " LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin";

  @Override
  public String create(String table) {
    return """
        CREATE TABLE IF NOT EXISTS %s (
          id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
          body LONGTEXT NOT NULL,
          ordering_key VARCHAR(%s),
          priority INT NOT NULL DEFAULT 0,
          sent_at BIGINT NOT NULL,
          due_at BIGINT,
          expires_at BIGINT) ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin
        """
        .formatted(table, QueueMessage.MAX_KEY);
  }

  /** A trigger may not run dynamic SQL, so the procedure has a branch for each queue. */
  @Override
  public void writeProcedures(Session session, List<StoredQueue> queues) throws SQLException {
    String branches = queues.stream().map(MariaDbQueues::branch).collect(joining());
    Ddl.writeProcedure(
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
            .formatted(MariaDbDialect.NOW, TEXT, QueueMessage.MAX_KEY, branches));
    Ddl.writeProcedure(
        session,
        "afterword_send",
        "queue%1$s, body%1$s".formatted(TEXT),
        "CALL afterword_send_with(queue, body, NULL, NULL, NULL, NULL)");
  }

  @Override
  public void dropProcedures(Session session) throws SQLException {
    for (String name : List.of("afterword_send", "afterword_send_with", "afterword_consume")) {
      Ddl.run(session, name, "DROP PROCEDURE IF EXISTS " + quote(name));
    }
  }

  /** By a join, since an IN list may become a scan that waits for open senders. */
  @Override
  public int delete(Session session, String table, List<Long> ids) throws SQLException {
    session.execute(MariaDbTransaction.READ_COMMITTED);
    return session.update(
        """
        DELETE m FROM JSON_TABLE(?, '$[*]' COLUMNS (id BIGINT PATH '$')) x
        STRAIGHT_JOIN %s m FORCE INDEX (PRIMARY) ON m.id = x.id
        """
            .formatted(table),
        ids.toString());
  }

  private static String branch(StoredQueue queue) {
    String statement =
        queue.subscribed()
            ? "INSERT INTO "
                + quote(StoredQueue.table(queue.name()))
                + " (body, ordering_key, priority, sent_at, due_at, expires_at)"
                + " VALUES (body, ordering_key, IFNULL(priority, 0), aw_now,"
                + " aw_now + NULLIF(delay_seconds, 0) * 1000000, aw_now + expiry_seconds * 1000000)"
            : "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = '"
                + QueueTables.unsubscribed(queue.name())
                + "'";
    return "  ELSEIF LOWER(queue) = '%s' THEN\n    %s;\n".formatted(queue.name(), statement);
  }
}
