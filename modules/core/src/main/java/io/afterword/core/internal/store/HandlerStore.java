package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import java.sql.SQLException;
import java.util.List;

/** Which clustered nodes can run which triggers, and which do. */
public record HandlerStore(Dialect dialect, String ownerGroup) {
  /** Lets go of the cluster's triggers that no live node has, so that another instance can. */
  public void releaseOrphans(Session session) throws SQLException {
    session.updateEach(
        "UPDATE afterword_trigger SET crew = NULL WHERE id = ? AND crew = ?",
        session.query(
            """
            SELECT id, crew FROM afterword_trigger t WHERE crew = ? AND NOT EXISTS (
              SELECT 1 FROM afterword_handler h JOIN afterword_node n ON n.id = h.node
              WHERE h.trigger_id = t.id AND n.crew = t.crew AND %s)
            """
                .formatted(NodeStore.alive(dialect, "n")),
            row -> List.of(row.getInt(1), row.getString(2)),
            ownerGroup));
  }

  /** The node of each of a trigger's mailboxes that a live member has activated. */
  public List<String> owners(Session session, MailboxIds mailboxIds) throws SQLException {
    return session.query(
        """
        SELECT b.node FROM afterword_mailbox b
        JOIN afterword_member m ON m.node = b.node JOIN afterword_node n ON n.id = b.node
        WHERE b.lane BETWEEN ? AND ? AND m.joined AND %s
        """
            .formatted(NodeStore.alive(dialect, "n")),
        row -> row.getString(1),
        mailboxIds.first(),
        mailboxIds.last());
  }
}
