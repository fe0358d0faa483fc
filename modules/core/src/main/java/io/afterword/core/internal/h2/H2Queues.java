package io.afterword.core.internal.h2;

import io.afterword.core.internal.dialect.QueueTables;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.spi.shared.QueueMessage;
import io.afterword.core.spi.shared.StoredQueue;
import java.sql.SQLException;
import java.util.List;

/** The tables of queues, with stand-ins for the procedures that refuse to send. */
final class H2Queues implements QueueTables {
  private static final List<String> PROCEDURES = List.of("afterword_send", "afterword_send_with");

  /** In the messaging module. Databases store this name. */
  private static final String STAND_IN = "io.afterword.messaging.internal.H2Procedures.send";

  @Override
  public String create(String table) {
    return """
        CREATE TABLE IF NOT EXISTS %s (
          id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
          body VARCHAR NOT NULL,
          ordering_key VARCHAR(%s),
          priority INT NOT NULL DEFAULT 0,
          sent_at BIGINT NOT NULL,
          due_at BIGINT,
          expires_at BIGINT)
        """
        .formatted(table, QueueMessage.MAX_KEY);
  }

  @Override
  public void writeProcedures(Session session, List<StoredQueue> queues) throws SQLException {
    for (String name : PROCEDURES) {
      session.execute("CREATE ALIAS IF NOT EXISTS %s FOR '%s'".formatted(name, STAND_IN));
    }
  }

  @Override
  public void dropProcedures(Session session) throws SQLException {
    for (String name : PROCEDURES) {
      session.execute("DROP ALIAS IF EXISTS " + name);
    }
  }

  @Override
  public int delete(Session session, String table, List<Long> ids) throws SQLException {
    return session.update("DELETE FROM " + table + " WHERE id IN " + Session.list(ids));
  }
}
