package io.afterword.core.internal.store;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.Selection.Condition;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.DeadLetters.ErrorGroup;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;

/** The waiting rows that are dead letters. Each also has a run, which says when and why it died. */
public final class DeadLetterStore {
  private static final int DEAD = Codes.of(Parked.State.DEAD);

  private final Dialect dialect;

  DeadLetterStore(Dialect dialect) {
    this.dialect = dialect;
  }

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
    Condition condition = selection.onDeadLetters();
    return session.number(
        dialect.statement(
            "SELECT COUNT(*) FROM afterword_waiting {index afterword_waiting_due} WHERE lane IN %s AND %s",
            mailboxIds.all(), condition.sql()),
        condition.parameters());
  }

  /** The largest groups first. */
  public List<ErrorGroup> byError(Session session, MailboxIds mailboxIds, int limit)
      throws SQLException {
    return session.query(
        dialect.statement(
            """
        SELECT reason, COUNT(*), MIN(captured_at), MAX(captured_at) FROM afterword_waiting {index afterword_waiting_due}
        WHERE lane IN %s AND state = %s GROUP BY reason ORDER BY 2 DESC, 1 LIMIT ?
        """,
            mailboxIds.all(), DEAD),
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
    Condition condition = selection.onDeadLetters();
    long seqBelow =
        mailboxId == at.mailboxId() ? at.seq() : mailboxId < at.mailboxId() ? Long.MAX_VALUE : 0;
    return session.query(
        dialect.statement(
            """
        SELECT due_at, seq FROM afterword_waiting {index afterword_waiting_due} WHERE lane = %1$s AND %2$s
        AND due_at <= %3$s AND (due_at < %3$s OR seq < %4$s) ORDER BY due_at DESC, seq DESC LIMIT %5$s
        """,
            mailboxId, condition.sql(), at.dueAt(), seqBelow, limit),
        row -> new Place(row.getLong(1), mailboxId, row.getLong(2)),
        condition.parameters());
  }

  /** A sequence number that none of the mailbox's letters is above. */
  public long end(Session session, long mailboxId) throws SQLException {
    return session.number("SELECT MAX(seq) FROM afterword_waiting WHERE lane = ?", mailboxId);
  }

  /** The first chosen letters after one sequence number and up to another. */
  public List<Long> between(
      Session session, long mailboxId, Selection selection, long after, long last, int limit)
      throws SQLException {
    Condition condition = selection.onDeadLetters();
    return session.numbers(
        "SELECT seq FROM afterword_waiting WHERE lane = %s AND %s AND seq > %s AND seq <= %s ORDER BY seq LIMIT %s"
            .formatted(mailboxId, condition.sql(), after, last, limit),
        condition.parameters());
  }

  /** Those of these that are chosen letters. */
  public List<Long> among(Session session, long mailboxId, Selection selection, List<Long> seqs)
      throws SQLException {
    Condition condition = selection.onDeadLetters();
    return session.numbers(
        dialect.statement(
            "SELECT seq FROM afterword_waiting WHERE lane = %s AND %s AND seq IN %s",
            mailboxId, condition.sql(), seqs),
        condition.parameters());
  }

  public long diedAt(Session session, Parked letter) throws SQLException {
    return session.number(
        "SELECT ended_at FROM afterword_run WHERE lane = ? AND seq = ?",
        letter.mailboxId(),
        letter.seq());
  }

  /** Makes dead letters the first of their order groups again, with fresh attempts. */
  public void revive(
      Session session, long mailboxId, List<Long> seqs, Parked.Revival revival, boolean keepResults)
      throws SQLException {
    dialect.deleteByIds(session, "afterword_run", mailboxId, "seq", seqs, "TRUE");
    session.update(
        dialect.statement(
            """
        UPDATE afterword_waiting
        SET state = ?, due_at = 0, attempts = 0, deferrals = 0,
          revived = CASE WHEN reason LIKE ? THEN %s ELSE %s END, reason = NULL, result = %s
        WHERE lane = ? AND seq IN %s
        """,
            Parked.Revival.CONFIRMED, revival, keepResults ? "result" : "NULL", seqs),
        Codes.of(Parked.State.FIRST),
        Parked.WITHHELD + "%",
        mailboxId);
  }

  public void replaceError(Session session, Parked letter, String error) throws SQLException {
    session.update(
        "UPDATE afterword_waiting SET reason = ? WHERE lane = ? AND seq = ?",
        error,
        letter.mailboxId(),
        letter.seq());
  }

  /** Marks the runs of those of these that are letters. The caller removes their waiting rows. */
  public void discard(Session session, long mailboxId, List<Long> seqs) throws SQLException {
    session.update(
        "UPDATE afterword_run SET status = ? WHERE lane = ? AND status = ? AND seq IN "
            + Session.list(seqs),
        Codes.of(RunStatus.DISCARDED),
        mailboxId,
        Codes.of(RunStatus.DEAD));
  }
}
