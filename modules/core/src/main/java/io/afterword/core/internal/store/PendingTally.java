package io.afterword.core.internal.admin;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.Backlog;
import io.afterword.core.internal.store.OpenChanges.Open;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;

/** Counts a trigger's pending changes. A backlog too large to count quickly is sampled. */
final class PendingCounter {
  private static final int STRATA = 8;
  private static final int SAMPLE = 500;

  private long pending;
  private long retrying;
  private long due;
  private long oldest = Micros.NEVER;
  private boolean estimated;

  /** A table that holds pending changes, and how many of them are worth counting one by one. */
  private record Shelf(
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

  private record Tally(long rows, long pending, long retrying, long oldest, long lastId, long due) {
    static Tally of(Session session, String sql) throws SQLException {
      return session
          .query(
              sql,
              row ->
                  new Tally(
                      row.getLong(1),
                      row.getLong(2),
                      row.getLong(3),
                      row.getLong(2) == 0 ? Micros.NEVER : row.getLong(4),
                      row.getLong(5),
                      row.getLong(6)))
          .get(0);
    }
  }

  private PendingCounter() {}

  static PendingCounter take(Session session, Stores stores, MailboxIds mailboxIds, long now)
      throws SQLException {
    PendingCounter counter = new PendingCounter();
    Dialect dialect = stores.dialect();
    counter.count(
        session,
        dialect,
        mailboxIds,
        new Shelf("afterword_outbox", "id", "TRUE", "FALSE", "TRUE", 200_000),
        "PRIMARY");
    for (Open open : new Backlog(stores).open(session, PendingScope.all(mailboxIds))) {
      // Most rechecks end without a run, so they would look open until their batch has settled.
      if (!open.change().isForCurrentRow()) {
        counter.add(new Tally(1, 1, 0, open.change().capturedAt(), 0, 1), 1);
      }
    }
    counter.count(
        session,
        dialect,
        mailboxIds,
        new Shelf(
            "afterword_waiting",
            "seq",
            PendingScope.NOT_DEAD,
            "attempts + deferrals > 0",
            "state = " + Codes.of(Parked.State.FIRST) + " AND due_at <= " + now,
            30_000),
        "afterword_waiting_due");
    return counter;
  }

  long pending() {
    return pending;
  }

  long due() {
    return due;
  }

  long retrying() {
    return retrying;
  }

  /** The earliest time of capture; {@code Micros#NEVER} if nothing is pending. */
  long oldest() {
    return oldest;
  }

  boolean isEstimated() {
    return estimated;
  }

  private void count(
      Session session, Dialect dialect, MailboxIds mailboxIds, Shelf shelf, String index)
      throws SQLException {
    String from = dialect.indexed(shelf.table(), index);
    String rows = "lane IN " + Session.list(mailboxIds.all()) + " AND " + shelf.pending();
    String beyond = "SELECT 1 FROM %s WHERE %s LIMIT 1 OFFSET %s";
    if (session.number(beyond.formatted(from, rows, shelf.exactUpTo())) == 0) {
      add(Tally.of(session, shelf.aggregate(from, rows)), 1);
      return;
    }
    estimated = true;
    for (long mailboxId : mailboxIds.all()) {
      sample(session, dialect.indexed(shelf.table(), "PRIMARY"), mailboxId, shelf);
    }
  }

  /** Cuts a mailbox's ids into ranges, and takes each to be as dense as its start. */
  private void sample(Session session, String from, long mailboxId, Shelf shelf)
      throws SQLException {
    String edge =
        "SELECT %1$s FROM %2$s WHERE lane = %3$s AND %1$s BETWEEN %4$s AND %5$s ORDER BY lane %6$s, %1$s %6$s LIMIT 1";
    long start =
        session.number(edge.formatted(shelf.id(), from, mailboxId, 0, Long.MAX_VALUE, "ASC"));
    long last =
        session.number(edge.formatted(shelf.id(), from, mailboxId, 0, Long.MAX_VALUE, "DESC"));
    long width = (last - start) / STRATA + 1;
    for (long low = start; low <= last; low += width) {
      long high = low + width - 1;
      String rows =
          "lane = %1$s AND %2$s BETWEEN %3$s AND %4$s ORDER BY lane, %2$s LIMIT %5$s"
              .formatted(mailboxId, shelf.id(), low, high, SAMPLE);
      Tally tally = Tally.of(session, shelf.aggregate(from, rows));
      if (tally.rows() < SAMPLE) {
        add(tally, 1);
      } else {
        long first = session.number(edge.formatted(shelf.id(), from, mailboxId, low, high, "ASC"));
        long end = session.number(edge.formatted(shelf.id(), from, mailboxId, low, high, "DESC"));
        add(
            tally,
            Math.max(
                1,
                (double) (end - first + 1)
                    / (double) Math.max(SAMPLE, tally.lastId() - first + 1)));
      }
    }
  }

  private void add(Tally tally, double scale) {
    pending += Math.round((double) tally.pending() * scale);
    retrying += Math.round((double) tally.retrying() * scale);
    due += Math.round((double) tally.due() * scale);
    oldest = Math.min(oldest, tally.oldest());
  }
}
