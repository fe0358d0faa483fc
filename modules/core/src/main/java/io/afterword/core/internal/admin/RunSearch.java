package io.afterword.core.internal.admin;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.RunStore;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.StoredRun;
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
record RunSearch(RunStore store, MailboxIds mailboxIds, Selection selection) {
  /** No index knows a run's status or time, so one page looks at about this many. */
  private static final int RUNS_SEARCHED = 120_000;

  /**
   * What one mailbox has down to a sequence number.
   *
   * @param floor 0 if that is the mailbox's start
   * @param beyond the outbox id of the first run that was not looked at; 0 if there is none
   */
  private record Stretch(int index, Deque<StoredRun> runs, long floor, long beyond) {}

  /** Ends early where a mailbox's unsearched runs might come next. It moves the given cursor. */
  List<Run> page(Session session, long[] below, int size) throws SQLException {
    PriorityQueue<Stretch> fronts =
        new PriorityQueue<>(
            Comparator.comparingLong(stretch -> -stretch.runs().getFirst().outboxId()));
    long horizon = 0;
    for (int i = 0; i < below.length; i++) {
      horizon = Math.max(horizon, offer(search(session, i, below[i], size + 1), fronts, below));
    }
    List<Run> runs = new ArrayList<>();
    while (runs.size() < size
        && !fronts.isEmpty()
        && fronts.element().runs().getFirst().outboxId() > horizon) {
      Stretch stretch = fronts.remove();
      runs.add(stretch.runs().removeFirst().run());
      horizon = Math.max(horizon, offer(stretch, fronts, below));
    }
    return runs;
  }

  /**
   * Queues a stretch that has runs left. For one that has none, returns where its mailbox goes on.
   */
  private static long offer(Stretch stretch, Queue<Stretch> fronts, long[] below) {
    if (stretch.runs().isEmpty()) {
      below[stretch.index()] = stretch.floor();
      return stretch.beyond();
    }
    below[stretch.index()] = stretch.runs().getFirst().seq() + 1;
    fronts.add(stretch);
    return 0;
  }

  private Stretch search(Session session, int index, long below, int limit) throws SQLException {
    long mailboxId = mailboxIds.first() + index;
    long floor = 0;
    long beyond = 0;
    if (selection.keys().isEmpty() && selection.ids().isEmpty()) {
      long lowest =
          store.lastBelow(session, mailboxId, below).map(StoredRun::seq).orElse(0L)
              - RUNS_SEARCHED / mailboxIds.count();
      beyond = store.lastBelow(session, mailboxId, lowest).map(StoredRun::outboxId).orElse(0L);
      floor = beyond == 0 ? 0 : lowest;
    }
    return new Stretch(
        index,
        new ArrayDeque<>(store.latest(session, selection, mailboxId, floor, below, limit)),
        floor,
        beyond);
  }
}
