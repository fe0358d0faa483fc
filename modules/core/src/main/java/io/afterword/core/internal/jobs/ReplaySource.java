package io.afterword.core.internal.jobs;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.EndedChanges;
import io.afterword.core.internal.store.JournalStore;
import io.afterword.core.internal.store.RunStore;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.StoredRun;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Chooses runs, and takes their changes from the journal. Its place is a number per mailbox. */
public final class ReplaySource implements JobSource {
  /** With many mailboxes, an event kept for each would add up. */
  private static final int MAX_KEPT_EVENTS = 16;

  private final RunStore runs;
  private final JournalStore journal;
  private final MailboxIds mailboxIds;
  private final Selection selection;
  private final List<Long> lastSeqs;
  private final Map<Long, EndedChanges> journals = new HashMap<>();

  public ReplaySource(
      Stores stores, MailboxIds mailboxIds, Selection selection, List<Long> lastSeqs) {
    this.runs = stores.runs();
    this.journal = stores.journal();
    this.mailboxIds = mailboxIds;
    this.selection = selection;
    this.lastSeqs = lastSeqs;
  }

  public long count(Session session) throws SQLException {
    long count = 0;
    for (int i = 0; i < mailboxIds.count(); i++) {
      count += runs.countReplayable(session, selection, mailboxIds.first() + i, lastSeqs.get(i));
    }
    return count;
  }

  /** Takes a share from every mailbox, so that all mailboxes have work. */
  @Override
  public Slice next(Session session, List<String> place, int wanted, Stamp stamp)
      throws SQLException {
    long[] reached =
        place.isEmpty()
            ? new long[mailboxIds.count()]
            : place.stream().mapToLong(Long::parseLong).toArray();
    int[] unfinished = unfinished(reached).toArray();
    List<Captured> changes = new ArrayList<>();
    long prunedUntil = 0;
    for (int index : unfinished) {
      int share = Math.max(1, wanted / unfinished.length);
      long mailboxId = mailboxIds.first() + index;
      List<StoredRun> chosen =
          runs.replayable(
              session, selection, mailboxId, reached[index], lastSeqs.get(index), share);
      EndedChanges ended = endedIn(mailboxId);
      ended.expect(session, chosen.stream().map(StoredRun::address).toList());
      int taken = 0;
      for (long bytes = 0;
          taken < chosen.size() && bytes < SLICE_BYTES / unfinished.length;
          taken++) {
        StoredRun run = chosen.get(taken);
        Captured original = ended.find(session, run.address()).orElse(null);
        if (original == null) {
          prunedUntil = Math.max(prunedUntil, run.capturedAt());
        } else if (original.image() != null) {
          changes.add(again(original, run.status(), stamp));
          bytes += original.weight();
        }
        reached[index] = run.seq();
      }
      ended.release();
      if (taken == chosen.size() && taken < share) {
        reached[index] = lastSeqs.get(index);
      }
    }
    List<String> after = Arrays.stream(reached).mapToObj(String::valueOf).toList();
    return new Slice(changes, after, unfinished(reached).findAny().isEmpty(), prunedUntil);
  }

  private IntStream unfinished(long[] reached) {
    return IntStream.range(0, reached.length).filter(i -> reached[i] < lastSeqs.get(i));
  }

  private EndedChanges endedIn(long mailboxId) {
    if (journals.size() > MAX_KEPT_EVENTS) {
      journals.clear();
    }
    return journals.computeIfAbsent(mailboxId, each -> new EndedChanges(journal, mailboxId));
  }

  /** A failed {@code when} stands, unless an operator has had the change handled all the same. */
  private static Captured again(Captured original, RunStatus ending, Stamp stamp) {
    boolean doubtful =
        original.kind().whenFailed() && (ending == RunStatus.DEAD || ending == RunStatus.DISCARDED);
    return new Captured(
        0,
        stamp.time(),
        original.operation(),
        new ChangeKind.Replay(original.outboxId(), doubtful),
        original.layout(),
        original.keyHash(),
        original.orderGroup(),
        0,
        PRIORITY,
        0,
        stamp.job(),
        original.size(),
        original.oldRow(),
        original.newImage());
  }
}
