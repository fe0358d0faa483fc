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
    String raised = has("mailbox", mailboxId, "epoch >= " + epoch);
    return new Commit(Kind.EPOCH, raised, raised, began);
  }

  /** An event is pruned only when both the snapshot and the progress have passed it. */
  public static Commit event(long mailboxId, long number, long began) {
    String stored = JournalStore.has(mailboxId, number);
    String pruned =
        has("progress", mailboxId, "first_open_event > " + number)
            + " AND EXISTS (SELECT 1 FROM afterword_snapshot WHERE persistence_id = '"
            + MailboxIds.persistenceId(mailboxId)
            + "' AND sequence_number > "
            + number
            + ")";
    return new Commit(Kind.EVENT, anyOf(stored, pruned), stored, began);
  }

  /** For a change that will leave a run. That is pruned only when the progress has passed it. */
  public static Commit parking(long mailboxId, long seq, long began) {
    String parked = has("waiting", mailboxId, "seq = " + seq);
    String proof =
        anyOf(
            parked,
            has("run", mailboxId, "seq = " + seq),
            PackStore.has(mailboxId, seq),
            hasSettled(mailboxId, seq));
    return new Commit(Kind.PARKING, proof, parked, began);
  }

  /**
   * For a change that has left a run, and is no dead letter. A redelivery parks it beside its run.
   *
   * @param seq at best the lowest of its mailbox in the commit, after which a pack is numbered
   * @param runs how many the commit had
   */
  public static Commit ending(long mailboxId, long seq, int runs, long began) {
    String single =
        has("run", mailboxId, "seq = " + seq + " AND status <> " + Codes.of(RunStatus.DEAD));
    String pruned =
        hasSettled(mailboxId, seq) + " AND NOT " + has("waiting", mailboxId, "seq = " + seq);
    String trace = runs < RunStore.PACKED_FROM ? single : has("pack", mailboxId, "seq = " + seq);
    return new Commit(
        Kind.ENDING, anyOf(single, PackStore.has(mailboxId, seq), pruned), trace, began);
  }

  /** A dead letter may be discarded, or retried, which takes its run away. */
  public static Commit death(long mailboxId, long seq, long began) {
    String neverDied =
        "seq = %s AND state <> %s AND revived = 0".formatted(seq, Codes.of(Parked.State.DEAD));
    String proof =
        parking(mailboxId, seq, began).proof() + " AND NOT " + has("waiting", mailboxId, neverDied);
    return new Commit(
        Kind.DEATH,
        proof,
        has("waiting", mailboxId, "seq = " + seq + " AND state = " + Codes.of(Parked.State.DEAD)),
        began);
  }

  private static String hasSettled(long mailboxId, long seq) {
    return has("progress", mailboxId, "first_open_seq > " + seq);
  }

  private static String anyOf(String... conditions) {
    return "(" + String.join(" OR ", conditions) + ")";
  }

  private static String has(String table, long mailboxId, String condition) {
    return "EXISTS (SELECT 1 FROM afterword_"
        + table
        + " WHERE lane = "
        + mailboxId
        + " AND "
        + condition
        + ")";
  }
}
