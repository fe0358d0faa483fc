package io.afterword.core.internal.store;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.PackStore.Block;
import io.afterword.core.internal.util.Codes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Runs that have a row each: those of small commits until they are packed, and for good those of
 * dead letters, which operators change, and those with long texts.
 */
record SingleRunStore(Dialect dialect) {
  private static final String NOT_DEAD = "status <> " + Codes.of(RunStatus.DEAD);

  /** A whole block of runs this long fits the smallest packet that start-up accepts. */
  private static final int MAX_PACKED_CHARS = 400;

  private static final String PACKABLE =
      NOT_DEAD
          + " AND OCTET_LENGTH(row_key) + COALESCE(OCTET_LENGTH(summary), 0) + COALESCE(OCTET_LENGTH(written), 0) <= "
          + 3 * MAX_PACKED_CHARS;

  private static final String COLUMNS =
      "lane, seq, event, outbox_id, captured_at, ended_at, operation, origin, job, status, attempts, row_key, summary, written";

  static boolean isPackable(StoredRun run) {
    return run.status() != RunStatus.DEAD && PackFormat.chars(run) <= MAX_PACKED_CHARS;
  }

  /** Fails on the primary key if a change has a row here already. */
  void insert(Session session, List<StoredRun> runs) throws SQLException {
    session.insertInBulk(
        "INSERT INTO afterword_run (" + COLUMNS + ")",
        runs.stream().map(SingleRunStore::row).toList());
  }

  void summarize(Session session, long mailboxId, long seq, String summary) throws SQLException {
    session.update(
        "UPDATE afterword_run SET summary = ? WHERE lane = ? AND seq = ?", summary, mailboxId, seq);
  }

  Map<Long, RunStatus> statuses(Session session, long mailboxId, Collection<Long> seqs)
      throws SQLException {
    return session.map(
        "SELECT seq, status FROM afterword_run WHERE lane = ? AND seq IN " + Session.list(seqs),
        row -> row.getLong(1),
        row -> Codes.read(RunStatus.class, row.getInt(2)),
        mailboxId);
  }

  List<Long> seqsBetween(Session session, long mailboxId, long first, long last)
      throws SQLException {
    return session.numbers(
        "SELECT seq FROM afterword_run WHERE lane = ? AND seq BETWEEN ? AND ?",
        mailboxId,
        first,
        last);
  }

  /** False if it is not here. */
  boolean lock(Session session, StoredRun run) throws SQLException {
    return session.number(
            "SELECT 1 FROM afterword_run WHERE lane = ? AND seq = ? FOR UPDATE",
            run.mailboxId(),
            run.seq())
        == 1;
  }

  /** By block, the numbers of the single runs that lie within the range of any of these packs. */
  Map<Block, Set<Long>> among(Session session, Collection<List<StoredRun>> packs)
      throws SQLException {
    StringJoiner ranges = new StringJoiner(" OR ");
    for (List<StoredRun> pack : packs) {
      LongSummaryStatistics seqs = new LongSummaryStatistics();
      pack.forEach(run -> seqs.accept(run.seq()));
      ranges.add(
          "lane = "
              + pack.get(0).mailboxId()
              + " AND seq BETWEEN "
              + seqs.getMin()
              + " AND "
              + seqs.getMax());
    }
    Map<Block, Set<Long>> found = new HashMap<>();
    session.query(
        dialect.statement("SELECT lane, seq FROM afterword_run {index PRIMARY} WHERE %s", ranges),
        row ->
            found
                .computeIfAbsent(
                    new Block(row.getLong(1), PackFormat.block(row.getLong(2))),
                    block -> new HashSet<>())
                .add(row.getLong(2)));
    return found;
  }

  /** The first or last of a mailbox's chosen runs in a range of sequence numbers. */
  List<StoredRun> page(
      Session session,
      Selection selection,
      long mailboxId,
      long from,
      long below,
      boolean latestFirst,
      int limit)
      throws SQLException {
    String index = selection.keys().isEmpty() ? "PRIMARY" : "afterword_run_key";
    String sql =
        "SELECT "
            + COLUMNS
            + " FROM afterword_run {index "
            + index
            + "} WHERE lane = %s AND seq >= %s AND seq < %s AND %s ORDER BY lane %5$s, seq %5$s LIMIT %6$s";
    return session.query(
        dialect.statement(
            sql, mailboxId, from, below, selection.onRuns(), latestFirst ? "DESC" : "ASC", limit),
        SingleRunStore::run,
        selection.values());
  }

  /**
   * These rows' runs above an outbox id. Of those that are alike, only the latest is given.
   *
   * @param everyInsert whether to give every live insert instead, and nothing else
   */
  List<RowRuns.Trace> traces(
      Session session, MailboxIds mailboxIds, Set<String> rowKeys, long above, boolean everyInsert)
      throws SQLException {
    String sql =
        """
        SELECT row_key, operation, origin, status, was_called, has_written, MAX(outbox_id), MAX(captured_at) FROM (
          SELECT row_key, operation, origin, status, SIGN(attempts) was_called,
            CASE WHEN written IS NULL THEN 0 ELSE 1 END has_written, outbox_id, captured_at
          FROM afterword_run {index afterword_run_key} WHERE row_key IN %s AND lane BETWEEN %s AND %s AND outbox_id > %s AND %s) r
        GROUP BY row_key, operation, origin, status, was_called, has_written%s
        """;
    String inserts =
        dialect.statement("operation = %s AND origin = %s", Operation.INSERT, Origin.LIVE);
    return session.query(
        dialect.statement(
            sql,
            Session.marks(rowKeys.size()),
            mailboxIds.first(),
            mailboxIds.last(),
            above,
            everyInsert ? inserts : "TRUE",
            everyInsert ? ", outbox_id" : ""),
        row ->
            new RowRuns.Trace(
                row.getString(1),
                Codes.read(Operation.class, row.getInt(2)),
                Codes.read(Origin.class, row.getInt(3)),
                Codes.read(RunStatus.class, row.getInt(4)),
                row.getInt(5) > 0,
                row.getInt(6) > 0,
                row.getLong(7),
                row.getLong(8)),
        rowKeys.toArray());
  }

  /** Takes the key and the texts from some of a row's runs, and returns them as they were. */
  List<StoredRun> forget(
      Session session, MailboxIds mailboxIds, String rowKey, long until, int limit)
      throws SQLException {
    String select =
        "SELECT "
            + COLUMNS
            + " FROM afterword_run {index afterword_run_key} WHERE row_key = ? AND lane BETWEEN ? AND ? AND captured_at <= ? AND (row_key <> '' OR summary IS NOT NULL) LIMIT ?";
    List<StoredRun> runs =
        session.query(
            dialect.statement(select),
            SingleRunStore::run,
            rowKey,
            mailboxIds.first(),
            mailboxIds.last(),
            until,
            limit);
    session.updateEach(
        "UPDATE afterword_run SET row_key = '', summary = NULL, written = NULL WHERE lane = ? AND seq = ?",
        runs.stream().map(run -> List.of(run.mailboxId(), run.seq())).toList());
    return runs;
  }

  /** The numbers of a mailbox's first runs in a range that could be packed. */
  List<Long> packable(Session session, long mailboxId, long from, long below, int limit)
      throws SQLException {
    String sql =
        "SELECT seq FROM afterword_run {index PRIMARY} WHERE lane = ? AND seq >= ? AND seq < ? AND %s ORDER BY lane, seq LIMIT ?";
    return session.numbers(dialect.statement(sql, PACKABLE), mailboxId, from, below, limit);
  }

  /** Takes those of a block's runs out of the table that could be packed. */
  List<StoredRun> takePackable(Session session, Block block) throws SQLException {
    List<Long> seqs =
        packable(session, block.mailboxId(), block.first(), block.last() + 1, PackFormat.BLOCK);
    if (seqs.isEmpty()) {
      return List.of();
    }
    String sql =
        "SELECT "
            + COLUMNS
            + " FROM afterword_run {index PRIMARY} WHERE lane = ? AND seq IN %s AND %s FOR UPDATE";
    List<StoredRun> runs =
        session.query(
            dialect.statement(sql, seqs, PACKABLE), SingleRunStore::run, block.mailboxId());
    // Asked under the lock, which a redelivery takes too.
    Set<Long> parked =
        Set.copyOf(
            new WaitingStore(dialect)
                .seqsBetween(session, block.mailboxId(), block.first(), block.last()));
    runs.removeIf(run -> parked.contains(run.seq()));
    delete(session, block.mailboxId(), runs.stream().map(StoredRun::seq).toList());
    return runs;
  }

  void delete(Session session, long mailboxId, List<Long> seqs) throws SQLException {
    if (!seqs.isEmpty()) {
      dialect.deleteByIds(session, "afterword_run", mailboxId, "seq", seqs, "TRUE");
    }
  }

  /** Dead letters aside; {@link Long#MAX_VALUE} if there is no other run. */
  long lowestOutboxId(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql =
        "SELECT COALESCE(MIN(outbox_id), %s) FROM afterword_run WHERE lane BETWEEN ? AND ? AND %s";
    return session.number(
        sql.formatted(Long.MAX_VALUE, NOT_DEAD), mailboxIds.first(), mailboxIds.last());
  }

  private static List<@Nullable Object> row(StoredRun run) {
    return Arrays.asList(
        run.mailboxId(),
        run.seq(),
        run.event(),
        run.outboxId(),
        run.capturedAt(),
        run.endedAt(),
        Codes.of(run.operation()),
        Codes.of(run.origin()),
        run.job(),
        Codes.of(run.status()),
        run.attempts(),
        run.rowKey(),
        run.summary(),
        run.written());
  }

  /** One call of the driver in a loop is quicker to compile. */
  private static StoredRun run(ResultSet row) throws SQLException {
    long[] n = new long[11];
    for (int i = 0; i < n.length; i++) {
      n[i] = row.getLong(i + 1);
    }
    return new StoredRun(
        n[0],
        n[1],
        n[2],
        row.getString(12),
        n[3],
        n[4],
        n[5],
        Codes.read(Operation.class, (int) n[6]),
        Codes.read(Origin.class, (int) n[7]),
        n[8],
        Codes.read(RunStatus.class, (int) n[9]),
        (int) n[10],
        row.getString(13),
        row.getString(14));
  }
}
