package io.afterword.core.internal.store;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;

/** Counts a trigger's pending changes. A backlog too large to count quickly is sampled. */
public final class PendingTally {
  private static final int STRATA = 8;
  private static final int SAMPLE = 500;

  private final Dialect dialect;
  private final MailboxIds mailboxIds;
  private long pending;
  private long retrying;
  private long due;
  private long oldest = Micros.NEVER;
  private boolean estimated;

  /** A table that holds pending changes, and how many of them are worth counting one by one. */
  private record Source(
      String table, String id, String pending, String retrying, String due, int exactUpTo) {
    String aggregate(String from, String rows) {
      return """
          SELECT COUNT(*), SUM(p), SUM(p * r), MIN(CASE WHEN p = 1 THEN captured_at END), MAX(n), SUM(p * d)
          FROM (SELECT %s n, captured_at, CASE WHEN %s THEN 1 ELSE 0 END p,
                  CASE WHEN %s THEN 1 ELSE 0 END r, CASE WHEN %s THEN 1 ELSE 0 END d FROM %s WHERE %s) x
          """
          .formatted(id, pending, retrying, due, from, rows);
    }
  }

  private record Sums(long rows, long pending, long retrying, long oldest, long lastId, long due) {
    static Sums of(Session session, String sql) throws SQLException {
      return session
          .query(
              sql,
              row ->
                  new Sums(
                      row.getLong(1),
                      row.getLong(2),
                      row.getLong(3),
                      row.getLong(2) == 0 ? Micros.NEVER : row.getLong(4),
                      row.getLong(5),
                      row.getLong(6)))
          .get(0);
    }
  }

  PendingTally(Dialect dialect, MailboxIds mailboxIds) {
    this.dialect = dialect;
    this.mailboxIds = mailboxIds;
  }

  void addOutbox(Session session) throws SQLException {
    count(
        session, new Source("afterword_outbox", "id", "TRUE", "FALSE", "TRUE", 200_000), "PRIMARY");
  }

  void add(Captured open) {
    add(new Sums(1, 1, 0, open.capturedAt(), 0, 1), 1);
  }

  void addWaiting(Session session, long now) throws SQLException {
    String isDue = "state = " + Codes.of(Parked.State.FIRST) + " AND due_at <= " + now;
    count(
        session,
        new Source(
            "afterword_waiting",
            "seq",
            WaitingStore.NOT_DEAD,
            "attempts + deferrals > 0",
            isDue,
            30_000),
        "afterword_waiting_due");
  }

  public long pending() {
    return pending;
  }

  public long due() {
    return due;
  }

  public long retrying() {
    return retrying;
  }

  /** The earliest time of capture; {@code Micros#NEVER} if nothing is pending. */
  public long oldest() {
    return oldest;
  }

  public boolean isEstimated() {
    return estimated;
  }

  private void count(Session session, Source source, String index) throws SQLException {
    String from = dialect.statement("%s {index " + index + "}", source.table());
    String rows = "lane IN " + Session.list(mailboxIds.all()) + " AND " + source.pending();
    String beyond = "SELECT 1 FROM %s WHERE %s LIMIT 1 OFFSET %s";
    if (session.number(beyond.formatted(from, rows, source.exactUpTo())) == 0) {
      add(Sums.of(session, source.aggregate(from, rows)), 1);
      return;
    }
    estimated = true;
    for (long mailboxId : mailboxIds.all()) {
      sample(session, dialect.statement("%s {index PRIMARY}", source.table()), mailboxId, source);
    }
  }

  /** Cuts a mailbox's ids into ranges, and takes each to be as dense as its start. */
  private void sample(Session session, String from, long mailboxId, Source source)
      throws SQLException {
    String edge =
        "SELECT %1$s FROM %2$s WHERE lane = %3$s AND %1$s BETWEEN %4$s AND %5$s ORDER BY lane %6$s, %1$s %6$s LIMIT 1";
    long start =
        session.number(edge.formatted(source.id(), from, mailboxId, 0, Long.MAX_VALUE, "ASC"));
    long last =
        session.number(edge.formatted(source.id(), from, mailboxId, 0, Long.MAX_VALUE, "DESC"));
    long width = (last - start) / STRATA + 1;
    for (long low = start; low <= last; low += width) {
      long high = low + width - 1;
      String rows =
          "lane = %1$s AND %2$s BETWEEN %3$s AND %4$s ORDER BY lane, %2$s LIMIT %5$s"
              .formatted(mailboxId, source.id(), low, high, SAMPLE);
      Sums sums = Sums.of(session, source.aggregate(from, rows));
      if (sums.rows() < SAMPLE) {
        add(sums, 1);
      } else {
        long first = session.number(edge.formatted(source.id(), from, mailboxId, low, high, "ASC"));
        long end = session.number(edge.formatted(source.id(), from, mailboxId, low, high, "DESC"));
        add(
            sums,
            Math.max(
                1,
                (double) (end - first + 1) / (double) Math.max(SAMPLE, sums.lastId() - first + 1)));
      }
    }
  }

  private void add(Sums sums, double scale) {
    pending += Math.round((double) sums.pending() * scale);
    retrying += Math.round((double) sums.retrying() * scale);
    due += Math.round((double) sums.due() * scale);
    oldest = Math.min(oldest, sums.oldest());
  }
}
