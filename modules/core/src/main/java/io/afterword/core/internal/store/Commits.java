package io.afterword.core.internal.store;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.jdbc.Commit;
import io.afterword.core.internal.jdbc.Commit.Kind;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.util.Codes;

/**
 * How the database shows each of a mailbox's commits. A proof must stay true whatever engines,
 * operators and pruning do afterwards, and reads only by primary key.
 */
public final class Commits {
  private Commits() {}

  public static Commit epoch(long mailboxId, long epoch, long began) {
    return new Commit(Kind.EPOCH, has("mailbox", mailboxId, "epoch >= " + epoch), began);
  }

  /** An event is pruned only when both the snapshot and the progress have passed it. */
  public static Commit event(long mailboxId, long number, long began) {
    String row = "EXISTS (SELECT 1 FROM %s WHERE persistence_id = '%s' AND sequence_number %s %s)";
    String id = MailboxIds.persistenceId(mailboxId);
    return new Commit(
        Kind.EVENT,
        "(%s OR %s AND %s)"
            .formatted(
                row.formatted("afterword_journal", id, "=", number),
                has("progress", mailboxId, "first_open_event > " + number),
                row.formatted("afterword_snapshot", id, ">", number)),
        began);
  }

  /** For a change that will leave a run. */
  public static Commit parking(long mailboxId, long seq, long began) {
    return new Commit(
        Kind.PARKING,
        "(%s OR %s)".formatted(has("waiting", mailboxId, "seq = " + seq), hasRun(mailboxId, seq)),
        began);
  }

  /**
   * For a change that has left a run, and is no dead letter. A redelivery parks it beside its run.
   */
  public static Commit ending(long mailboxId, long seq, long began) {
    return new Commit(
        Kind.ENDING,
        "(%s OR %s AND NOT %s)"
            .formatted(
                has(
                    "run",
                    mailboxId,
                    "seq = %s AND status <> %s".formatted(seq, Codes.of(RunStatus.DEAD))),
                has("progress", mailboxId, "first_open_seq > " + seq),
                has("waiting", mailboxId, "seq = " + seq)),
        began);
  }

  /** A dead letter may be discarded, or retried, which takes its run away. */
  public static Commit death(long mailboxId, long seq, long began) {
    String neverDied =
        "seq = %s AND state <> %s AND NOT revived".formatted(seq, Codes.of(Parked.State.DEAD));
    return new Commit(
        Kind.DEATH,
        parking(mailboxId, seq, began).proof() + " AND NOT " + has("waiting", mailboxId, neverDied),
        began);
  }

  /** A run is pruned only when the progress has passed it. */
  private static String hasRun(long mailboxId, long seq) {
    return "(%s OR %s)"
        .formatted(
            has("run", mailboxId, "seq = " + seq),
            has("progress", mailboxId, "first_open_seq > " + seq));
  }

  private static String has(String table, long mailboxId, String condition) {
    return "EXISTS (SELECT 1 FROM afterword_%s WHERE lane = %s AND %s)"
        .formatted(table, mailboxId, condition);
  }
}
