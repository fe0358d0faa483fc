package io.afterword.core.internal.store;

import static java.util.stream.Collectors.groupingBy;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * What a trigger's history says of some rows, in whichever mailbox. Its cost grows with the runs
 * that are searched, so most questions name an outbox id, and count only the runs above it.
 */
public record RowRuns(Dialect dialect, MailboxIds mailboxIds) {
  private static final int BLOCKS_AT_ONCE = 20;

  /**
   * Which runs count.
   *
   * @param exceptBackfill a job whose runs may be left out, or 0
   * @param everyInsert whether each live insert is wanted, and not only the latest
   */
  record Search(long above, long exceptBackfill, boolean everyInsert) {
    static Search above(long outboxId) {
      return new Search(outboxId, 0, false);
    }

    String onPacks() {
      return "last_outbox_id > "
          + above
          + (exceptBackfill == 0 ? "" : " AND backfill <> " + exceptBackfill);
    }
  }

  /** What these questions need of a run. */
  record Trace(
      String rowKey,
      Operation operation,
      Origin origin,
      RunStatus status,
      boolean wasCalled,
      boolean hasWritten,
      long outboxId,
      long capturedAt) {
    static Trace of(StoredRun run) {
      return new Trace(
          run.rowKey(),
          run.operation(),
          run.origin(),
          run.status(),
          run.attempts() > 0,
          run.written() != null,
          run.outboxId(),
          run.capturedAt());
    }
  }

  /**
   * The outbox ids of a row's latest runs that are done, replays aside; 0 where there is none.
   *
   * @param effect of those that did something other than update columns
   */
  public record Done(long any, long effect) {
    public Done orLater(Done other) {
      return new Done(Math.max(any, other.any), Math.max(effect, other.effect));
    }
  }

  /** For each of these rows that has such a run. */
  public Map<String, Done> latestDone(Session session, Set<String> rowKeys, long above)
      throws SQLException {
    Map<String, Done> latest = new HashMap<>();
    visit(
        session,
        rowKeys,
        Search.above(above),
        run -> {
          if (run.status == RunStatus.DONE && run.origin != Origin.REPLAY) {
            latest.merge(
                run.rowKey,
                new Done(run.outboxId, run.hasWritten ? 0 : run.outboxId),
                Done::orLater);
          }
        });
    return latest;
  }

  /** The outbox ids of these rows' live inserts. */
  public Map<String, Set<Long>> inserts(Session session, Set<String> rowKeys, long above)
      throws SQLException {
    Map<String, Set<Long>> inserts = new HashMap<>();
    visit(
        session,
        rowKeys,
        new Search(above, 0, true),
        run -> {
          if (run.operation == Operation.INSERT && run.origin == Origin.LIVE) {
            inserts.computeIfAbsent(run.rowKey, key -> new HashSet<>()).add(run.outboxId);
          }
        });
    return inserts;
  }

  /** The outbox id of each row's latest run, replays and excluded ones aside. */
  public Map<String, Long> latestEnded(Session session, Set<String> rowKeys, long above)
      throws SQLException {
    return latest(session, rowKeys, Search.above(above), run -> run.origin != Origin.REPLAY);
  }

  /**
   * The same with replays, and without the backfills that ended before any call. The one that asks
   * meets each row once, so its own runs are not searched.
   */
  public Map<String, Long> latestHandled(Session session, Set<String> rowKeys, long backfill)
      throws SQLException {
    return latest(
        session,
        rowKeys,
        new Search(0, backfill, false),
        run -> run.origin != Origin.BACKFILL || run.wasCalled || run.status == RunStatus.DEAD);
  }

  /** The latest time of capture among these rows' runs; 0 if they have none. */
  public long latestCapture(Session session, Set<String> rowKeys) throws SQLException {
    LongAccumulator latest = new LongAccumulator(Math::max, 0);
    visit(session, rowKeys, Search.above(0), run -> latest.accumulate(run.capturedAt));
    return latest.get();
  }

  /** Whether any run has lost its key, as that of a forgotten row has. */
  public boolean anyWithoutKey(Session session) throws SQLException {
    Set<String> found = new HashSet<>();
    visit(session, Set.of(""), Search.above(0), run -> found.add(run.rowKey));
    return !found.isEmpty();
  }

  /**
   * Takes the key, the texts, the attempts and the steps from about so many of a row's runs, up to
   * a time of capture. Returns how many; it is done when that is 0.
   */
  public int forget(Session session, String rowKey, long until, int limit) throws SQLException {
    List<StoredRun> runs =
        new ArrayList<>(
            new SingleRunStore(dialect).forget(session, mailboxIds, rowKey, until, limit));
    Predicate<StoredRun> concerned =
        run -> run.rowKey().equals(rowKey) && run.capturedAt() <= until && run.tellsOfRow();
    PackStore packs = new PackStore(dialect);
    int rewritten = 0;
    for (PackStore.Block block :
        packs.mayHave(session, mailboxIds, Set.of(rowKey), Search.above(0))) {
      if (runs.size() >= limit || rewritten == BLOCKS_AT_ONCE) {
        break;
      } else if (runs.addAll(
          packs.read(session, block, "TRUE").stream().filter(concerned).toList())) {
        rewritten++;
        packs.insert(
            session,
            List.of(
                packs.take(session, block).stream()
                    .map(run -> concerned.test(run) ? run.forgotten() : run)
                    .toList()));
      }
    }
    for (var mailbox : runs.stream().collect(groupingBy(StoredRun::mailboxId)).entrySet()) {
      new RunStore(dialect).dropDetails(session, mailbox.getKey(), mailbox.getValue());
    }
    return runs.size();
  }

  private Map<String, Long> latest(
      Session session, Set<String> rowKeys, Search search, Predicate<Trace> filter)
      throws SQLException {
    Map<String, Long> latest = new HashMap<>();
    visit(
        session,
        rowKeys,
        search,
        run -> {
          if (run.status != RunStatus.EXCLUDED && filter.test(run)) {
            latest.merge(run.rowKey, run.outboxId, Math::max);
          }
        });
    return latest;
  }

  /** A run that is packed meanwhile is shown twice, and one may stand for earlier ones like it. */
  private void visit(Session session, Set<String> rowKeys, Search search, Consumer<Trace> visitor)
      throws SQLException {
    if (rowKeys.isEmpty()) {
      return;
    }
    new SingleRunStore(dialect)
        .traces(session, mailboxIds, rowKeys, search.above, search.everyInsert)
        .forEach(visitor);
    PackStore packs = new PackStore(dialect);
    for (PackStore.Block block : packs.mayHave(session, mailboxIds, rowKeys, search)) {
      for (StoredRun run : packs.read(session, block, search.onPacks())) {
        if (run.outboxId() > search.above && rowKeys.contains(run.rowKey())) {
          visitor.accept(Trace.of(run));
        }
      }
    }
  }
}
