package io.afterword.core.internal.store;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.DeadLetters.ErrorGroup;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;

/** The waiting rows that are dead letters. Each also has a run, which says when and why it died. */
public record DeadLetterStore(Dialect dialect) {

  /** A dead letter's place in the order of lists. */
  public record Place(long dueAt, long mailboxId, long seq) {
    public static final Comparator<Place> LATEST_FIRST =
        Comparator.comparingLong(Place::dueAt)
            .thenComparingLong(Place::mailboxId)
            .thenComparingLong(Place::seq)
            .reversed();
  }

  public long count(Session session, MailboxIds mailboxIds, Selection selection)
      throws SQLException {
    String sql =
        "SELECT COUNT(*) FROM afterword_waiting {index afterword_waiting_due} WHERE lane IN %s AND %s";
    return session.number(
        dialect.statement(sql, mailboxIds.all(), selection.onDeadLetters()), selection.values());
  }

  /** The largest groups first. */
  public List<ErrorGroup> byError(Session session, MailboxIds mailboxIds, int limit)
      throws SQLException {
    String sql =
        """
        SELECT reason, COUNT(*), MIN(captured_at), MAX(captured_at) FROM afterword_waiting {index afterword_waiting_due}
        WHERE lane IN %s AND state = %s GROUP BY reason ORDER BY 2 DESC, 1 LIMIT ?
        """;
    return session.query(
        dialect.statement(sql, mailboxIds.all(), Parked.State.DEAD),
        row ->
            new ErrorGroup(
                requireNonNullElse(row.getString(1), ""),
                row.getLong(2),
                Micros.instant(row.getLong(3)),
                Micros.instant(row.getLong(4))),
        limit);
  }

  /** A mailbox's next letters in a list that has come to this place. */
  public List<Place> after(
      Session session, long mailboxId, Selection selection, Place at, int limit)
      throws SQLException {
    long seqBelow =
        mailboxId == at.mailboxId() ? at.seq() : mailboxId < at.mailboxId() ? Long.MAX_VALUE : 0;
    String sql =
        """
        SELECT due_at, seq FROM afterword_waiting {index afterword_waiting_due} WHERE lane = %1$s AND %2$s
        AND due_at <= %3$s AND (due_at < %3$s OR seq < %4$s) ORDER BY due_at DESC, seq DESC LIMIT %5$s
        """;
    return session.query(
        dialect.statement(sql, mailboxId, selection.onDeadLetters(), at.dueAt(), seqBelow, limit),
        row -> new Place(row.getLong(1), mailboxId, row.getLong(2)),
        selection.values());
  }

  /** A sequence number that none of the mailbox's letters is above. */
  public long end(Session session, long mailboxId) throws SQLException {
    return session.number("SELECT MAX(seq) FROM afterword_waiting WHERE lane = ?", mailboxId);
  }

  /** The first chosen letters after one sequence number and up to another. */
  public List<Long> between(
      Session session, long mailboxId, Selection selection, long after, long last, int limit)
      throws SQLException {
    String sql =
        "SELECT seq FROM afterword_waiting WHERE lane = %s AND %s AND seq > %s AND seq <= %s ORDER BY seq LIMIT %s";
    return session.numbers(
        sql.formatted(mailboxId, selection.onDeadLetters(), after, last, limit),
        selection.values());
  }

  /** Those of these that are chosen letters. */
  public List<Long> among(Session session, long mailboxId, Selection selection, List<Long> seqs)
      throws SQLException {
    String sql = "SELECT seq FROM afterword_waiting WHERE lane = %s AND %s AND seq IN %s";
    return session.numbers(
        dialect.statement(sql, mailboxId, selection.onDeadLetters(), seqs), selection.values());
  }

  public long diedAt(Session session, Parked letter) throws SQLException {
    String sql = "SELECT ended_at FROM afterword_run WHERE lane = ? AND seq = ?";
    return session.number(sql, letter.mailboxId(), letter.seq());
  }

  /** The outbox ids of those of these letters whose error begins like this. */
  public List<Long> outboxIds(Session session, long mailboxId, List<Long> seqs, String start)
      throws SQLException {
    String sql =
        "SELECT outbox_id FROM afterword_waiting WHERE lane = ? AND seq IN %s AND reason LIKE ?";
    return session.numbers(dialect.statement(sql, seqs), mailboxId, start + "%");
  }

  /** Makes dead letters the first of their order groups again, with fresh attempts. */
  public void revive(
      Session session, long mailboxId, List<Long> seqs, Parked.Revival revival, boolean keepResults)
      throws SQLException {
    dialect.deleteByIds(session, "afterword_run", mailboxId, "seq", seqs, "TRUE");
    String sql =
        """
        UPDATE afterword_waiting
        SET state = ?, due_at = 0, attempts = 0, deferrals = 0,
          revived = CASE WHEN reason LIKE ? THEN %s ELSE %s END, reason = NULL, result = %s
        WHERE lane = ? AND seq IN %s
        """;
    session.update(
        dialect.statement(
            sql, Parked.Revival.CONFIRMED, revival, keepResults ? "result" : "NULL", seqs),
        Codes.of(Parked.State.FIRST),
        Parked.WITHHELD + "%",
        mailboxId);
  }

  public void replaceError(Session session, Parked letter, String error) throws SQLException {
    String sql = "UPDATE afterword_waiting SET reason = ? WHERE lane = ? AND seq = ?";
    session.update(sql, error, letter.mailboxId(), letter.seq());
  }

  /** Marks the runs of those of these that are letters. The caller removes their waiting rows. */
  public void discard(Session session, long mailboxId, List<Long> seqs) throws SQLException {
    String sql =
        "UPDATE afterword_run SET status = %s WHERE lane = ? AND status = %s AND seq IN %s";
    session.update(dialect.statement(sql, RunStatus.DISCARDED, RunStatus.DEAD, seqs), mailboxId);
  }
}
