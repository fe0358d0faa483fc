package io.afterword.core.internal.store;

import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import java.sql.SQLException;
import java.util.List;

/**
 * Where a mailbox's runs and events begin and end.
 *
 * @param oldest the lowest of each number among its first runs, dead letters aside, since the very
 *     first may have ended late; zeros if there is none
 * @param lastSeq that of its last run
 */
public record HistoryExtent(
    long mailboxId,
    long firstOpenSeq,
    long firstEvent,
    boolean hasSeveralEvents,
    long lastSeq,
    Oldest oldest) {
  public record Oldest(long seq, long endedAt, long event, long outboxId) {}

  /** Of all of a trigger's mailboxes, in one query that looks at so many runs of each. */
  public static List<HistoryExtent> read(Session session, MailboxIds mailboxIds, int runs)
      throws SQLException {
    String one =
        """
        (SELECT m.lane, p.first_open_seq,
           (SELECT MIN(sequence_number) FROM afterword_journal WHERE persistence_id = '%2$s'),
           (SELECT COUNT(*) FROM (SELECT 1 one FROM afterword_journal WHERE persistence_id = '%2$s' LIMIT 2) j),
           (SELECT seq FROM afterword_run WHERE lane = %1$s ORDER BY lane DESC, seq DESC LIMIT 1),
           r.seq, r.ended_at, r.event, r.outbox_id
         FROM afterword_mailbox m LEFT JOIN afterword_progress p ON p.lane = m.lane LEFT JOIN (
           SELECT MIN(seq) seq, MIN(ended_at) ended_at, MIN(event) event, MIN(outbox_id) outbox_id FROM (
             SELECT seq, ended_at, event, outbox_id FROM afterword_run WHERE lane = %1$s AND %3$s ORDER BY lane, seq LIMIT %4$s) f
         ) r ON TRUE WHERE m.lane = %1$s)
        """;
    return session.query(
        mailboxIds.all().stream()
            .map(id -> one.formatted(id, MailboxIds.persistenceId(id), RunStore.NOT_DEAD, runs))
            .collect(joining(" UNION ALL ")),
        row ->
            new HistoryExtent(
                row.getLong(1),
                row.getLong(2),
                row.getLong(3),
                row.getLong(4) > 1,
                row.getLong(5),
                new Oldest(row.getLong(6), row.getLong(7), row.getLong(8), row.getLong(9))));
  }
}
