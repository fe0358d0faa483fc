package io.afterword.core.internal.store;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.PackStore.Block;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/**
 * Each mailbox's runs, which are the proof that their changes have ended. A run is single or in a
 * pack, and only this package knows which. {@link RowRuns} finds them by key.
 */
public record RunStore(Dialect dialect) {
  /** A commit with fewer runs leaves them single. */
  static final int PACKED_FROM = 16;

  private static final Selection ALL = Selection.ofKeys(List.of());
  private static final Selection LIVING =
      Selection.ofStatuses(EnumSet.complementOf(EnumSet.of(RunStatus.DEAD)));

  /** Records an operator's runs. They are single, so that {@link #record} meets them. */
  public void insert(Session session, List<StoredRun> runs) throws SQLException {
    singles().insert(session, runs);
  }

  /**
   * Records a write-back's runs, and fails on a key if one of their changes has a single run. Packs
   * are not searched, so the caller must know that none has a packed one.
   */
  public void record(Session session, List<StoredRun> runs) throws SQLException {
    Map<Block, List<StoredRun>> packs = new HashMap<>();
    List<StoredRun> singles = new ArrayList<>();
    for (StoredRun run : runs) {
      if (runs.size() >= PACKED_FROM && SingleRunStore.isPackable(run)) {
        packs.computeIfAbsent(Block.of(run), block -> new ArrayList<>()).add(run);
      } else {
        singles.add(run);
      }
    }
    if (!packs.isEmpty()) {
      singles()
          .among(session, packs.values())
          .forEach(
              (block, seqs) ->
                  requireNonNull(packs.get(block)).stream()
                      .filter(run -> seqs.contains(run.seq()))
                      .forEach(singles::add));
    }
    singles().insert(session, singles);
    packs().insert(session, packs.values());
  }

  /**
   * Has a run single and locked, as a copy if it is packed. It stays so while its change has a
   * waiting row.
   */
  public void keepSingle(Session session, StoredRun run) throws SQLException {
    if (!singles().lock(session, run)) {
      singles().insert(session, List.of(run));
    }
  }

  /** Replaces the error in a dead letter's run. */
  public void summarize(Session session, long mailboxId, long seq, String summary)
      throws SQLException {
    singles().summarize(session, mailboxId, seq, summary);
  }

  /** How those of these changes ended that have. */
  public Map<Long, RunStatus> statuses(Session session, long mailboxId, Collection<Long> seqs)
      throws SQLException {
    Map<Long, RunStatus> statuses = singles().statuses(session, mailboxId, seqs);
    Set<Long> packed = packs().seqsNear(session, mailboxId, seqs);
    packed.retainAll(new HashSet<>(seqs));
    for (long first : packed.stream().map(PackFormat::block).collect(toSet())) {
      for (StoredRun run : packs().read(session, new Block(mailboxId, first), "TRUE")) {
        if (packed.contains(run.seq())) {
          statuses.put(run.seq(), run.status());
        }
      }
    }
    return statuses;
  }

  /**
   * The sequence numbers from {@code first} to {@code last} that have a run, and maybe others that
   * have.
   */
  Set<Long> seqsBetween(Session session, long mailboxId, long first, long last)
      throws SQLException {
    Set<Long> seqs = new HashSet<>(singles().seqsBetween(session, mailboxId, first, last));
    List<Long> blocks =
        LongStream.iterate(
                PackFormat.block(first), seq -> seq <= last, seq -> seq + PackFormat.BLOCK)
            .boxed()
            .toList();
    seqs.addAll(packs().seqsNear(session, mailboxId, blocks));
    return seqs;
  }

  /** By number, the keys of a mailbox's runs whose events the journal no longer has. */
  public NavigableMap<Long, String> keysWithoutEvent(
      Session session, long mailboxId, long after, int limit) throws SQLException {
    long firstEvent = new JournalStore().firstEvent(session, mailboxId);
    NavigableMap<Long, String> keys = new TreeMap<>();
    // Events are numbered in the order of their changes, so these runs come first.
    Predicate<StoredRun> wanted = run -> !run.rowKey().isEmpty() || run.event() >= firstEvent;
    for (StoredRun run :
        forward(mailboxId, ALL).first(session, after + 1, Long.MAX_VALUE, limit, wanted)) {
      if (run.event() < firstEvent) {
        keys.put(run.seq(), run.rowKey());
      }
    }
    return keys;
  }

  /** The latest time of capture among a mailbox's runs that retention has removed; 0 if none. */
  public long prunedUntil(Session session, long mailboxId) throws SQLException {
    return session.number("SELECT captured_at FROM afterword_pruned WHERE lane = ?", mailboxId);
  }

  /** The same over all of a trigger's mailboxes. */
  public long prunedUntil(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql = "SELECT MAX(captured_at) FROM afterword_pruned WHERE lane BETWEEN ? AND ?";
    return session.number(sql, mailboxIds.first(), mailboxIds.last());
  }

  /**
   * Whether any of some of a trigger's latest runs was done by something other than a column
   * update.
   */
  public boolean showEffects(Session session, MailboxIds mailboxIds) throws SQLException {
    List<StoredRun> runs = new ArrayList<>();
    for (long id = mailboxIds.last(); id >= mailboxIds.first() && runs.size() < 200; id--) {
      runs.addAll(latest(session, ALL, id, 0, Long.MAX_VALUE, 200 - runs.size()));
    }
    return runs.stream()
        .anyMatch(
            run ->
                run.status() == RunStatus.DONE
                    && run.operation() != Operation.DELETE
                    && run.written() == null);
  }

  /** The latest of a mailbox's chosen runs in a range of sequence numbers, latest first. */
  public List<StoredRun> latest(
      Session session, Selection selection, long mailboxId, long from, long below, int limit)
      throws SQLException {
    return new RunWalk(dialect, mailboxId, selection, true)
        .first(session, from, below, limit, run -> true);
  }

  /** A mailbox's last run below this sequence number. */
  public Optional<StoredRun> lastBelow(Session session, long mailboxId, long below)
      throws SQLException {
    return latest(session, ALL, mailboxId, 0, below, 1).stream().findFirst();
  }

  /** The number of a mailbox's last run; 0 if there is none. */
  public long lastSeq(Session session, long mailboxId) throws SQLException {
    return lastBelow(session, mailboxId, Long.MAX_VALUE).map(StoredRun::seq).orElse(0L);
  }

  /** The lowest outbox id of a run, dead letters aside; {@link Long#MAX_VALUE} if there is none. */
  public long oldest(Session session, MailboxIds mailboxIds) throws SQLException {
    return Math.min(
        singles().lowestOutboxId(session, mailboxIds), packs().lowestOutboxId(session, mailboxIds));
  }

  /** A mailbox's first runs between two sequence numbers, dead letters aside. */
  public List<StoredRun> prunable(
      Session session, long mailboxId, long after, long below, int limit) throws SQLException {
    return forward(mailboxId, LIVING).first(session, after + 1, below, limit, run -> true);
  }

  /** Removes ascending runs with their attempts and steps, and records how far that has come. */
  public void prune(Session session, long mailboxId, List<StoredRun> runs) throws SQLException {
    Set<Long> seqs = runs.stream().map(StoredRun::seq).collect(toSet());
    List<Long> single =
        singles()
            .seqsBetween(session, mailboxId, runs.get(0).seq(), runs.get(runs.size() - 1).seq());
    singles().delete(session, mailboxId, single.stream().filter(seqs::contains).toList());
    for (Block block : runs.stream().map(Block::of).distinct().toList()) {
      packs().remove(session, block, seqs);
    }
    dropDetails(session, mailboxId, runs);
    long before = prunedUntil(session, mailboxId);
    long until = runs.stream().mapToLong(StoredRun::capturedAt).reduce(before, Math::max);
    session.update(
        dialect.statement("{upsert} afterword_pruned (lane, captured_at) VALUES (?, ?)"),
        mailboxId,
        until);
  }

  /** Removes these runs' failed attempts and steps. */
  void dropDetails(Session session, long mailboxId, List<StoredRun> runs) throws SQLException {
    new AttemptStore(dialect)
        .delete(session, mailboxId, runs.stream().map(StoredRun::seq).toList());
    new StepStore(dialect)
        .delete(session, mailboxId, runs.stream().map(StoredRun::outboxId).toList());
  }

  /** A mailbox's first chosen runs that can be replayed, above one number and up to another. */
  public List<StoredRun> replayable(
      Session session, Selection selection, long mailboxId, long after, long last, int limit)
      throws SQLException {
    return forward(mailboxId, selection)
        .first(session, after + 1, last + 1, limit, run -> isReplayable(run, selection));
  }

  public long countReplayable(Session session, Selection selection, long mailboxId, long last)
      throws SQLException {
    LongAdder count = new LongAdder();
    forward(mailboxId, selection)
        .forEach(session, 0, last + 1, run -> count.add(isReplayable(run, selection) ? 1 : 0));
    return count.sum();
  }

  /** Shows the status of each of a job's runs in a mailbox, above a sequence number. */
  void eachOfJob(Session session, long mailboxId, long after, long job, Consumer<RunStatus> action)
      throws SQLException {
    forward(mailboxId, ALL)
        .forEach(
            session,
            after + 1,
            Long.MAX_VALUE,
            run -> {
              if (run.job() == job) {
                action.accept(run.status());
              }
            });
  }

  /** The latest time of capture of a job's changes among a mailbox's last few runs; 0 if none. */
  public long recentCapture(Session session, long mailboxId, long job) throws SQLException {
    return latest(session, ALL, mailboxId, 0, Long.MAX_VALUE, 40).stream()
        .filter(run -> run.job() == job)
        .mapToLong(StoredRun::capturedAt)
        .max()
        .orElse(0);
  }

  /** An earlier replay's runs are copies, and a forgotten row's have no key. */
  private static boolean isReplayable(StoredRun run, Selection selection) {
    boolean dropped = run.status() == RunStatus.DISCARDED || run.status() == RunStatus.EXPIRED;
    return run.origin() != Origin.REPLAY
        && !run.rowKey().isEmpty()
        && !(dropped && selection.statuses().isEmpty());
  }

  private RunWalk forward(long mailboxId, Selection selection) {
    return new RunWalk(dialect, mailboxId, selection, false);
  }

  private SingleRunStore singles() {
    return new SingleRunStore(dialect);
  }

  private PackStore packs() {
    return new PackStore(dialect);
  }
}
