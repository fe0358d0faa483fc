package io.afterword.core.internal.store;

import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import java.sql.SQLException;
import java.util.List;

/**
 * Where a mailbox's events begin, and how far it has settled.
 *
 * @param hasRuns dead letters' included
 */
public record HistoryExtent(
    long mailboxId, long firstOpenSeq, long firstEvent, boolean hasSeveralEvents, boolean hasRuns) {
  /** Of all of a trigger's mailboxes, in one query. */
  public static List<HistoryExtent> read(Session session, MailboxIds mailboxIds)
      throws SQLException {
    String one =
        """
        (SELECT m.lane, p.first_open_seq,
           (SELECT MIN(sequence_number) FROM afterword_journal WHERE persistence_id = '%2$s'),
           (SELECT COUNT(*) FROM (SELECT 1 one FROM afterword_journal WHERE persistence_id = '%2$s' LIMIT 2) j),
           EXISTS (SELECT 1 FROM afterword_pack WHERE lane = %1$s) OR EXISTS (SELECT 1 FROM afterword_run WHERE lane = %1$s)
         FROM afterword_mailbox m LEFT JOIN afterword_progress p ON p.lane = m.lane WHERE m.lane = %1$s)
        """;
    return session.query(
        mailboxIds.all().stream()
            .map(id -> one.formatted(id, MailboxIds.persistenceId(id)))
            .collect(joining(" UNION ALL ")),
        row ->
            new HistoryExtent(
                row.getLong(1),
                row.getLong(2),
                row.getLong(3),
                row.getLong(4) > 1,
                row.getBoolean(5)));
  }
}
