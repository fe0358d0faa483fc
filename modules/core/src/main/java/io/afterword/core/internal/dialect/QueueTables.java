package io.afterword.core.internal.dialect;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.spi.shared.StoredQueue;
import java.sql.SQLException;
import java.util.List;

/** What is particular to a database about the tables of queues. Their names come quoted. */
public interface QueueTables {
  /** What a sender is told, from Java or from SQL. */
  static String unsubscribed(String name) {
    return "Queue " + name + " has no subscriber to get the message; create it with one first";
  }

  /** The statement that makes a queue's table, unless it exists. */
  String create(String table);

  /** Makes {@code afterword_send} and {@code afterword_send_with} serve these queues. */
  void writeProcedures(Session session, List<StoredQueue> queues) throws SQLException;

  /** Drops the procedures that all queues, or all streams, share. */
  void dropProcedures(Session session) throws SQLException;

  /** Deletes messages by id, without waiting for open senders, and returns their number. */
  int delete(Session session, String table, List<Long> ids) throws SQLException;
}
