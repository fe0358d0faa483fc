package io.afterword.core.internal.store;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.FailedAttempt;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs, each the proof that its change has ended, and the failed attempts beside them. */
public record RunStore(Dialect dialect) {
  static final String NOT_DEAD = "status <> " + Codes.of(RunStatus.DEAD);
  private static final String NOT_REPLAYED = "origin <> " + Codes.of(Origin.REPLAY);
  private static final String NOT_EXCLUDED = "status <> " + Codes.of(RunStatus.EXCLUDED);
  private static final String STUB = "SELECT seq, event, outbox_id, captured_at, ended_at, status ";

  /** A run to record. What was written is {@link Result#excerpt}. */
  public record Entry(
      long mailboxId,
      long seq,
      long event,
      String rowKey,
      Captured change,
      long endedAt,
      RunStatus status,
      int attempts,
      @Nullable String summary,
      @Nullable String written) {
    private List<@Nullable Object> values() {
      return Arrays.asList(
          mailboxId,
          seq,
          rowKey,
          change.outboxId(),
          change.capturedAt(),
          endedAt,
          event,
          Codes.of(change.operation()),
          Codes.of(change.origin()),
          change.job(),
          Codes.of(status),
          attempts,
          summary,
          written);
    }
  }

  /** A failed attempt to record. Its stack trace is stored after the one line of its error. */
  public record Failure(
      long mailboxId, long seq, long failedAt, int attempt, String error, @Nullable String trace) {
    private List<Object> values() {
      String text = trace == null ? error : error + "\n" + trace;
      return List.of(mailboxId, seq, failedAt, attempt, text);
    }
  }

  /** The numbers of a run. */
  public record Last(long seq, long outboxId) {}

  /** A run without its key and texts. */
  public record Stub(
      long seq, long event, long outboxId, long capturedAt, long endedAt, RunStatus status) {
    public EndedChanges.Address address() {
      return new EndedChanges.Address(event, seq);
    }
  }

  /** Fails on the primary key if a change has ended already. */
  public void insert(Session session, List<Entry> runs) throws SQLException {
    session.insertInBulk(
        "INSERT INTO afterword_run (lane, seq, row_key, outbox_id, captured_at, ended_at, event, operation, origin, job, status, attempts, summary, written)",
        runs.stream().map(Entry::values).toList());
  }

  public void summarize(Session session, long mailboxId, long seq, String summary)
      throws SQLException {
    session.update(
        "UPDATE afterword_run SET summary = ? WHERE lane = ? AND seq = ?", summary, mailboxId, seq);
  }

  public void insertFailures(Session session, List<Failure> failures) throws SQLException {
    session.insert(
        dialect.statement("{upsert} afterword_attempt (lane, seq, failed_at, attempt, error)"),
        failures.stream().map(Failure::values).toList());
  }

  /** How those of these changes ended that have. */
  public Map<Long, RunStatus> statuses(Session session, long mailboxId, Collection<Long> seqs)
      throws SQLException {
    return session.map(
        "SELECT seq, status FROM afterword_run WHERE lane = ? AND seq IN " + Session.list(seqs),
        row -> row.getLong(1),
        row -> Codes.read(RunStatus.class, row.getInt(2)),
        mailboxId);
  }

  /** By number, the keys of a mailbox's runs whose events the journal no longer has. */
  public NavigableMap<Long, String> keysWithoutEvent(
      Session session, long mailboxId, long after, int limit) throws SQLException {
    String sql =
        """
        SELECT seq, row_key FROM afterword_run WHERE lane = ? AND seq > ? AND row_key <> ''
          AND event < (SELECT MIN(sequence_number) FROM afterword_journal WHERE persistence_id = ?)
        ORDER BY lane, seq LIMIT ?
        """;
    String id = MailboxIds.persistenceId(mailboxId);
    return session.map(
        sql, row -> row.getLong(1), row -> row.getString(2), mailboxId, after, id, limit);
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

  /** The sequence numbers from {@code first} to {@code last} that have a run. */
  List<Long> seqsBetween(Session session, long mailboxId, long first, long last)
      throws SQLException {
    String sql = "SELECT seq FROM afterword_run WHERE lane = ? AND seq BETWEEN ? AND ?";
    return session.numbers(sql, mailboxId, first, last);
  }

  /**
   * The outbox id of the last change of a row that ended in this mailbox, replays and excluded ones
   * aside; 0 if there is none.
   */
  public long latestOutboxId(Session session, long mailboxId, String rowKey) throws SQLException {
    String sql =
        "SELECT outbox_id FROM afterword_run {index afterword_run_key} WHERE row_key = ? AND lane = ? AND %s AND %s ORDER BY seq DESC LIMIT 1";
    return session.number(dialect.statement(sql, NOT_REPLAYED, NOT_EXCLUDED), rowKey, mailboxId);
  }

  /**
   * The outbox ids of a row's latest runs that are done, replays aside; 0 where there is none.
   *
   * @param effect of those that did something other than update columns
   */
  public record Done(long any, long effect) {}

  /** For each of these rows that has such a run, in whichever mailbox. */
  public Map<String, Done> latestDone(Session session, MailboxIds mailboxIds, Set<String> rowKeys)
      throws SQLException {
    if (rowKeys.isEmpty()) {
      return Map.of();
    }
    String sql =
        "SELECT row_key, MAX(outbox_id), MAX(CASE WHEN written IS NULL THEN outbox_id END) %s AND %s AND status = %s GROUP BY row_key";
    return session.map(
        dialect.statement(sql, ofRows(mailboxIds, rowKeys), NOT_REPLAYED, RunStatus.DONE),
        row -> row.getString(1),
        row -> new Done(row.getLong(2), row.getLong(3)),
        rowKeys.toArray());
  }

  /** Whether any of a trigger's latest runs was done by something other than a column update. */
  public boolean showEffects(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql =
        "SELECT COUNT(*) FROM (SELECT status, operation, written FROM afterword_run WHERE lane BETWEEN ? AND ? ORDER BY lane DESC, seq DESC LIMIT 200) r WHERE status = %s AND operation <> %s AND written IS NULL";
    String count = dialect.statement(sql, RunStatus.DONE, Operation.DELETE);
    return session.number(count, mailboxIds.first(), mailboxIds.last()) > 0;
  }

  /** The outbox ids of these rows' live inserts that have ended, above an id. */
  public Map<String, List<Long>> inserts(
      Session session, MailboxIds mailboxIds, Set<String> rowKeys, long above) throws SQLException {
    String sql =
        "SELECT row_key, outbox_id %s AND outbox_id > %s AND operation = %s AND origin = %s";
    Map<String, List<Long>> inserts = new HashMap<>();
    session.query(
        dialect.statement(sql, ofRows(mailboxIds, rowKeys), above, Operation.INSERT, Origin.LIVE),
        row ->
            inserts.computeIfAbsent(row.getString(1), key -> new ArrayList<>()).add(row.getLong(2)),
        rowKeys.toArray());
    return inserts;
  }

  /** The outbox id of each row's latest run, but for backfills that ended before any call. */
  public Map<String, Long> latestHandled(
      Session session, MailboxIds mailboxIds, Set<String> rowKeys) throws SQLException {
    if (rowKeys.isEmpty()) {
      return Map.of();
    }
    String sql =
        "SELECT row_key, MAX(outbox_id) %s AND %s AND (origin <> %s OR attempts > 0 OR status = %s) GROUP BY row_key";
    return session.map(
        dialect.statement(
            sql, ofRows(mailboxIds, rowKeys), NOT_EXCLUDED, Origin.BACKFILL, RunStatus.DEAD),
        row -> row.getString(1),
        row -> row.getLong(2),
        rowKeys.toArray());
  }

  /** The latest time of capture among these rows' runs; 0 if they have none. */
  public long latestCapture(Session session, MailboxIds mailboxIds, Set<String> rowKeys)
      throws SQLException {
    return session.number(
        "SELECT MAX(captured_at) " + ofRows(mailboxIds, rowKeys), rowKeys.toArray());
  }

  /** Whether any run has lost its key, as that of a forgotten row has. */
  public boolean anyWithoutKey(Session session, MailboxIds mailboxIds) throws SQLException {
    return session.number("SELECT 1 " + ofRows(mailboxIds, Set.of("")) + " LIMIT 1", "") == 1;
  }

  /** The highest {@link #latestOutboxId} over all mailboxes, for each row that has a run. */
  public Map<String, Long> latestOutboxIds(
      Session session, MailboxIds mailboxIds, Set<String> rowKeys) throws SQLException {
    Map<Long, List<Long>> byMailbox = new HashMap<>();
    session.query(
        "SELECT lane, MAX(seq) " + ofRows(mailboxIds, rowKeys) + " GROUP BY row_key, lane",
        row ->
            byMailbox.computeIfAbsent(row.getLong(1), id -> new ArrayList<>()).add(row.getLong(2)),
        rowKeys.toArray());
    Map<String, Long> latest = new HashMap<>();
    for (Map.Entry<Long, List<Long>> mailbox : byMailbox.entrySet()) {
      List<String> replayed = new ArrayList<>();
      session.query(
          "SELECT row_key, outbox_id, origin, status FROM afterword_run WHERE lane = ? AND seq IN "
              + Session.list(mailbox.getValue()),
          row ->
              row.getInt(3) == Codes.of(Origin.REPLAY)
                      || row.getInt(4) == Codes.of(RunStatus.EXCLUDED)
                  ? replayed.add(row.getString(1))
                  : latest.merge(row.getString(1), row.getLong(2), Math::max),
          mailbox.getKey());
      for (String rowKey : replayed) {
        latest.merge(rowKey, latestOutboxId(session, mailbox.getKey(), rowKey), Math::max);
      }
    }
    return latest;
  }

  /** The latest of a mailbox's chosen runs in a range of sequence numbers, latest first. */
  public List<StoredRun> latest(
      Session session, Selection selection, long mailboxId, long from, long below, int limit)
      throws SQLException {
    String sql =
        "SELECT * FROM %s WHERE lane = %s AND seq >= %s AND seq < %s AND %s ORDER BY lane DESC, seq DESC LIMIT %s";
    return session.query(
        sql.formatted(selection.runs(dialect), mailboxId, from, below, selection.onRuns(), limit),
        StoredRun::read,
        selection.values());
  }

  /** One change's latest failed attempts, oldest first. */
  public List<FailedAttempt> failures(Session session, long mailboxId, long seq)
      throws SQLException {
    String sql =
        """
        SELECT attempt, failed_at, error FROM afterword_attempt
        WHERE lane = ? AND seq = ? ORDER BY failed_at DESC, attempt DESC LIMIT 100
        """;
    List<FailedAttempt> failures = session.query(sql, RunStore::failure, mailboxId, seq);
    Collections.reverse(failures);
    return failures;
  }

  /** A mailbox's last run below this sequence number; zeros if there is none. */
  public Last lastBelow(Session session, long mailboxId, long below) throws SQLException {
    String sql =
        "SELECT seq, outbox_id FROM afterword_run WHERE lane = ? AND seq < ? ORDER BY lane DESC, seq DESC LIMIT 1";
    return session
        .first(sql, row -> new Last(row.getLong(1), row.getLong(2)), mailboxId, below)
        .orElse(new Last(0, 0));
  }

  /** The lowest outbox id of a run, dead letters aside; {@link Long#MAX_VALUE} if there is none. */
  public long oldest(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql =
        "SELECT COALESCE(MIN(outbox_id), %s) FROM afterword_run WHERE lane BETWEEN ? AND ? AND %s";
    return session.number(
        sql.formatted(Long.MAX_VALUE, NOT_DEAD), mailboxIds.first(), mailboxIds.last());
  }

  /**
   * Takes the key, the texts, the attempts and the steps from some of a row's runs. Returns how
   * many.
   */
  public int forget(Session session, MailboxIds mailboxIds, String rowKey, long until, int limit)
      throws SQLException {
    String select =
        "SELECT lane, seq, outbox_id %s AND captured_at <= %s AND (row_key <> '' OR summary IS NOT NULL) LIMIT %s";
    Map<Long, List<Long>> outboxIds = new HashMap<>();
    List<List<Long>> runs =
        session.query(
            select.formatted(ofRows(mailboxIds, Set.of(rowKey)), until, limit),
            row -> {
              outboxIds
                  .computeIfAbsent(row.getLong(1), id -> new ArrayList<>())
                  .add(row.getLong(3));
              return List.of(row.getLong(1), row.getLong(2));
            },
            rowKey);
    for (Map.Entry<Long, List<Long>> mailbox : outboxIds.entrySet()) {
      new StepStore(dialect).delete(session, mailbox.getKey(), mailbox.getValue());
    }
    session.updateEach("DELETE FROM afterword_attempt WHERE lane = ? AND seq = ?", runs);
    session.updateEach(
        "UPDATE afterword_run SET row_key = '', summary = NULL, written = NULL WHERE lane = ? AND seq = ?",
        runs);
    return runs.size();
  }

  /** A mailbox's first runs between two sequence numbers, dead letters aside. */
  public List<Stub> prunable(Session session, long mailboxId, long after, long below, int limit)
      throws SQLException {
    String sql =
        "FROM afterword_run WHERE lane = ? AND seq > ? AND seq < ? AND %s ORDER BY lane, seq LIMIT ?";
    return session.query(
        STUB + sql.formatted(NOT_DEAD), RunStore::stub, mailboxId, after, below, limit);
  }

  /** Removes runs with their attempts and steps, and records how far that has come. */
  public void prune(Session session, long mailboxId, List<Stub> runs) throws SQLException {
    List<Long> seqs = runs.stream().map(Stub::seq).toList();
    dialect.deleteByIds(session, "afterword_run", mailboxId, "seq", seqs, "TRUE");
    dialect.deleteByIds(session, "afterword_attempt", mailboxId, "seq", seqs, "TRUE");
    new StepStore(dialect).delete(session, mailboxId, runs.stream().map(Stub::outboxId).toList());
    long before = prunedUntil(session, mailboxId);
    long until = runs.stream().mapToLong(Stub::capturedAt).reduce(before, Math::max);
    session.update(dialect.statement("{upsert} afterword_pruned VALUES (?, ?)"), mailboxId, until);
  }

  /** A mailbox's first chosen runs that can be replayed, above one number and up to another. */
  public List<Stub> replayable(
      Session session, Selection selection, long mailboxId, long after, long last, int limit)
      throws SQLException {
    String sql = STUB + toReplay(selection, mailboxId, after, last) + " ORDER BY lane, seq LIMIT ";
    return session.query(sql + limit, RunStore::stub, selection.values());
  }

  public long countReplayable(Session session, Selection selection, long mailboxId, long last)
      throws SQLException {
    return session.number(
        "SELECT COUNT(*) " + toReplay(selection, mailboxId, 0, last), selection.values());
  }

  /** The latest time of capture of a job's changes among a mailbox's last few runs; 0 if none. */
  public long recentCapture(Session session, long mailboxId, long job) throws SQLException {
    String sql =
        """
        SELECT MAX(captured_at) FROM (
          SELECT job, captured_at FROM afterword_run WHERE lane = ?
          ORDER BY lane DESC, seq DESC LIMIT 40) r
        WHERE job = ?
        """;
    return session.number(sql, mailboxId, job);
  }

  /** An earlier replay's runs are copies, and a forgotten row's have no key. */
  private String toReplay(Selection selection, long mailboxId, long after, long last) {
    String sql =
        "FROM %s WHERE lane = %s AND seq > %s AND seq <= %s AND %s AND row_key <> '' AND %s AND %s";
    String dropped = Selection.codes(List.of(RunStatus.DISCARDED, RunStatus.EXPIRED));
    String status = selection.statuses().isEmpty() ? "status NOT IN " + dropped : "TRUE";
    return sql.formatted(
        selection.runs(dialect), mailboxId, after, last, NOT_REPLAYED, status, selection.onRuns());
  }

  private static FailedAttempt failure(ResultSet row) throws SQLException {
    String[] text = row.getString(3).split("\n", 2);
    String trace = text.length == 1 ? null : text[1];
    return new FailedAttempt(row.getInt(1), Micros.instant(row.getLong(2)), text[0], trace);
  }

  private static Stub stub(ResultSet row) throws SQLException {
    RunStatus status = Codes.read(RunStatus.class, row.getInt(6));
    return new Stub(
        row.getLong(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getLong(5), status);
  }

  /** FROM and WHERE, with a placeholder for each key. */
  private String ofRows(MailboxIds mailboxIds, Set<String> rowKeys) {
    return dialect.statement(
        "FROM afterword_run {index afterword_run_key} WHERE row_key IN %s AND lane BETWEEN %s AND %s",
        Session.marks(rowKeys.size()), mailboxIds.first(), mailboxIds.last());
  }
}
