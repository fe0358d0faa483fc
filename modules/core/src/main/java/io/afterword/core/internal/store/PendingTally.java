package io.afterword.core.internal.store;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * Counts a trigger's pending changes. A backlog too large to count quickly is sampled.
 *
 * @param awaiting those of the pending ones that await a callback
 * @param oldest the earliest time of capture of those that neither await one nor are behind one
 *     that does; {@link Micros#NEVER} if there is none
 */
public record PendingTally(
    long pending, long retrying, long due, long awaiting, long oldest, boolean isEstimated) {
  private static final int STRATA = 8;
  private static final int SAMPLE = 500;

  /**
   * A table that holds pending changes, with conditions on its rows.
   *
   * @param ageing those that count for the oldest
   * @param exactUpTo how many are worth counting one by one
   */
  private record Source(
      String table,
      String id,
      String pending,
      String retrying,
      String due,
      String ageing,
      int exactUpTo) {
    Sums sum(Session session, String from, String rows) throws SQLException {
      String sql =
          """
          SELECT COUNT(*), SUM(p), SUM(p * r), MIN(CASE WHEN p = 1 THEN at_ END), MAX(n), SUM(p * d)
          FROM (SELECT %s n, CASE WHEN %s THEN captured_at END at_, CASE WHEN %s THEN 1 ELSE 0 END p,
                  CASE WHEN %s THEN 1 ELSE 0 END r, CASE WHEN %s THEN 1 ELSE 0 END d FROM %s WHERE %s) x
          """;
      return session
          .query(sql.formatted(id, ageing, pending, retrying, due, from, rows), Sums::read)
          .get(0);
    }
  }

  private record Sums(long rows, long lastId, PendingTally tally) {
    static Sums read(ResultSet row) throws SQLException {
      long oldest = row.getObject(4) == null ? Micros.NEVER : row.getLong(4);
      return new Sums(
          row.getLong(1),
          row.getLong(5),
          new PendingTally(row.getLong(2), row.getLong(3), row.getLong(6), 0, oldest, false));
    }
  }

  static PendingTally ofOutbox(Session session, Dialect dialect, MailboxIds mailboxIds)
      throws SQLException {
    Source source = new Source("afterword_outbox", "id", "TRUE", "FALSE", "TRUE", "TRUE", 200_000);
    return count(session, dialect, mailboxIds, source, "%s {index PRIMARY}");
  }

  static PendingTally ofOpen(Captured change) {
    return new PendingTally(1, 0, 1, 0, change.capturedAt(), false);
  }

  static PendingTally ofWaiting(Session session, Dialect dialect, MailboxIds mailboxIds, long now)
      throws SQLException {
    String retrying = "attempts + deferrals > 0";
    String due = "state = " + Codes.of(Parked.State.FIRST) + " AND due_at <= " + now;

    String awaits = "state = " + Codes.of(Parked.State.AWAITING);
    Source awaiting =
        new Source("afterword_waiting", "seq", awaits, "FALSE", "FALSE", "FALSE", 30_000);
    String indexed = "%s {index afterword_waiting_due}";
    PendingTally apart = count(session, dialect, mailboxIds, awaiting, indexed);
    String first =
        "(SELECT f.state FROM afterword_waiting f {index afterword_waiting_line} WHERE f.lane = afterword_waiting.lane AND f.line = afterword_waiting.line AND f.state <> %s ORDER BY f.lane, f.line, f.seq LIMIT 1) <> %s";
    String ageing =
        apart.pending == 0
            ? "TRUE"
            : dialect.statement(first, Parked.State.DEAD, Parked.State.AWAITING);
    Source source =
        new Source("afterword_waiting", "seq", WaitingStore.ACTIVE, retrying, due, ageing, 30_000);
    return count(session, dialect, mailboxIds, source, indexed)
        .plus(
            new PendingTally(apart.pending, 0, 0, apart.pending, Micros.NEVER, apart.isEstimated),
            1);
  }

  /** With the other's counts, multiplied by a scale. */
  PendingTally plus(PendingTally other, double scale) {
    return new PendingTally(
        pending + Math.round((double) other.pending * scale),
        retrying + Math.round((double) other.retrying * scale),
        due + Math.round((double) other.due * scale),
        awaiting + Math.round((double) other.awaiting * scale),
        Math.min(oldest, other.oldest),
        isEstimated || other.isEstimated);
  }

  private static PendingTally count(
      Session session, Dialect dialect, MailboxIds mailboxIds, Source source, String indexed)
      throws SQLException {
    String from = dialect.statement(indexed, source.table());
    String rows = "lane IN " + Session.list(mailboxIds.all()) + " AND " + source.pending();
    String beyond = "SELECT 1 FROM %s WHERE %s LIMIT 1 OFFSET %s";
    if (session.number(beyond.formatted(from, rows, source.exactUpTo())) == 0) {
      return source.sum(session, from, rows).tally();
    }
    String byId = dialect.statement("%s {index PRIMARY}", source.table());
    PendingTally tally = new PendingTally(0, 0, 0, 0, Micros.NEVER, true);
    for (long mailboxId : mailboxIds.all()) {
      tally = tally.plusSample(session, byId, mailboxId, source);
    }
    return tally;
  }

  /** Cuts a mailbox's ids into ranges, and takes each to be as dense as its start. */
  private PendingTally plusSample(Session session, String from, long mailboxId, Source source)
      throws SQLException {
    String edge =
        "SELECT %1$s FROM %2$s WHERE lane = %3$s AND %1$s BETWEEN %4$s AND %5$s ORDER BY lane %6$s, %1$s %6$s LIMIT 1";
    String id = source.id();
    long start = session.number(edge.formatted(id, from, mailboxId, 0, Long.MAX_VALUE, "ASC"));
    long last = session.number(edge.formatted(id, from, mailboxId, 0, Long.MAX_VALUE, "DESC"));
    long width = (last - start) / STRATA + 1;
    PendingTally tally = this;
    for (long low = start; low <= last; low += width) {
      long high = low + width - 1;
      String rows = "lane = %1$s AND %2$s BETWEEN %3$s AND %4$s ORDER BY lane, %2$s LIMIT %5$s";
      Sums sums = source.sum(session, from, rows.formatted(mailboxId, id, low, high, SAMPLE));
      double scale = 1;
      if (sums.rows() == SAMPLE) {
        long first = session.number(edge.formatted(id, from, mailboxId, low, high, "ASC"));
        long end = session.number(edge.formatted(id, from, mailboxId, low, high, "DESC"));
        scale = (double) (end - first + 1) / (double) Math.max(SAMPLE, sums.lastId() - first + 1);
      }
      tally = tally.plus(sums.tally(), Math.max(1, scale));
    }
    return tally;
  }
}
