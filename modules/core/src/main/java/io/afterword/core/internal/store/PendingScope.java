package io.afterword.core.internal.store;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.util.Codes;
import java.util.List;
import java.util.function.Predicate;

/**
 * Some of a trigger's pending changes, described for each place where they can be.
 *
 * @param outbox an exact condition on the outbox
 * @param waiting a condition on the waiting table, which {@code test} narrows further
 */
public record PendingScope(
    List<Long> mailboxIds, String outbox, String waiting, Predicate<Captured> test) {
  public static final String DEAD = "state = " + Codes.of(Parked.State.DEAD);
  public static final String NOT_DEAD = "state < " + Codes.of(Parked.State.DEAD);

  public static PendingScope all(MailboxIds mailboxIds) {
    return new PendingScope(mailboxIds.all(), "TRUE", NOT_DEAD, change -> true);
  }

  /** A job's changes are left out: it would not make them again. */
  public static PendingScope capturedBetween(MailboxIds mailboxIds, long from, long to) {
    String range = "captured_at >= " + from + " AND captured_at < " + to;
    return new PendingScope(
        mailboxIds.all(),
        range + " AND job = 0",
        range + " AND " + NOT_DEAD,
        change -> change.job() == 0 && change.capturedAt() >= from && change.capturedAt() < to);
  }

  public static PendingScope ofJob(MailboxIds mailboxIds, long job) {
    return new PendingScope(
        mailboxIds.all(),
        "job = " + job,
        "NOT live AND " + NOT_DEAD,
        change -> change.job() == job);
  }
}
