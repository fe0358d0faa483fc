package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.operations.Run;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;

/**
 * Merges the mailboxes' latest chosen runs into pages. The cursor says how far each mailbox has
 * been read.
 */
public record RunSearch(Dialect dialect, MailboxIds mailboxIds, Selection selection) {
  /** No index knows a run's status or time, so one page looks at about this many. */
  private static final int RUNS_SEARCHED = 120_000;

  /**
   * What one mailbox has down to a sequence number.
   *
   * @param floor 0 if that is the mailbox's start
   * @param beyond the outbox id of the first run that was not looked at; 0 if there is none
   */
  private record Stretch(int index, Deque<StoredRun> runs, long floor, long beyond) {}

  /**
   * Ends early where a mailbox's unsearched runs might come next. It moves the cursor it is given.
   */
  public List<Run> page(Session session, long[] below, int size) throws SQLException {
    PriorityQueue<Stretch> fronts =
        new PriorityQueue<>(
            Comparator.comparingLong(mailboxId -> -mailboxId.runs().getFirst().outboxId()));
    long horizon = 0;
    for (int i = 0; i < below.length; i++) {
      horizon = Math.max(horizon, offer(search(session, i, below[i], size + 1), fronts, below));
    }
    List<Run> runs = new ArrayList<>();
    while (runs.size() < size
        && !fronts.isEmpty()
        && fronts.element().runs().getFirst().outboxId() > horizon) {
      Stretch mailboxId = fronts.remove();
      runs.add(mailboxId.runs().removeFirst().run());
      horizon = Math.max(horizon, offer(mailboxId, fronts, below));
    }
    return runs;
  }

  /**
   * Queues a stretch that has runs left. For one that has none, returns where its mailbox goes on.
   */
  private static long offer(Stretch mailboxId, Queue<Stretch> fronts, long[] below) {
    if (mailboxId.runs().isEmpty()) {
      below[mailboxId.index()] = mailboxId.floor();
      return mailboxId.beyond();
    }
    below[mailboxId.index()] = mailboxId.runs().getFirst().seq() + 1;
    fronts.add(mailboxId);
    return 0;
  }

  private Stretch search(Session session, int index, long below, int limit) throws SQLException {
    long mailboxId = mailboxIds.first() + index;
    long floor = 0;
    long beyond = 0;
    if (selection.keys().isEmpty() && selection.ids().isEmpty()) {
      long lowest =
          StoredRun.lastBelow(session, "seq", mailboxId, below)
              - RUNS_SEARCHED / mailboxIds.count();
      beyond = StoredRun.lastBelow(session, "outbox_id", mailboxId, lowest);
      floor = beyond == 0 ? 0 : lowest;
    }
    return new Stretch(
        index,
        new ArrayDeque<>(
            StoredRun.latest(session, dialect, selection, mailboxId, floor, below, limit)),
        floor,
        beyond);
  }
}
