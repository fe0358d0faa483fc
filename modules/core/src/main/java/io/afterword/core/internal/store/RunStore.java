package io.afterword.core.internal.store;

import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Codes;
import io.afterword.core.internal.sql.Dialect;
import io.afterword.core.internal.sql.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs, each the proof that its change has ended, and the failed attempts beside them. */
public final class RunStore {
  private static final String NOT_REPLAYED = "origin <> " + Codes.of(Origin.REPLAY);

  private final Dialect dialect;

  RunStore(Dialect dialect) {
    this.dialect = dialect;
  }

  /** A run to record. What was written is {@link Result#excerpt}. */
  public record Entry(
      long lane,
      long seq,
      long event,
      String rowKey,
      Captured change,
      long endedAt,
      RunStatus status,
      int attempts,
      @Nullable String summary,
      @Nullable String written) {}

  /** A failed attempt to record. */
  public record Failure(long lane, long seq, long failedAt, int attempt, String error) {}

  /** Fails on the primary key if a change has ended already. */
  public void insert(Session session, List<Entry> runs) throws SQLException {
    session.insertInBulk(
        "INSERT INTO afterword_run (lane, seq, row_key, outbox_id, captured_at, ended_at, event, operation, origin, job, status, attempts, summary, written)",
        runs.stream()
            .map(
                r ->
                    Arrays.<Object>asList(
                        r.lane(),
                        r.seq(),
                        r.rowKey(),
                        r.change().outboxId(),
                        r.change().capturedAt(),
                        r.endedAt(),
                        r.event(),
                        Codes.of(r.change().operation()),
                        Codes.of(r.change().origin()),
                        r.change().job(),
                        Codes.of(r.status()),
                        r.attempts(),
                        r.summary(),
                        r.written()))
            .toList());
  }

  public void summarize(Session session, long lane, long seq, String summary) throws SQLException {
    session.update(
        "UPDATE afterword_run SET summary = ? WHERE lane = ? AND seq = ?", summary, lane, seq);
  }

  public void insertFailures(Session session, List<Failure> failures) throws SQLException {
    session.insert(
        dialect.upsert() + " afterword_attempt (lane, seq, failed_at, attempt, error)",
        failures.stream()
            .map(f -> List.of(f.lane(), f.seq(), f.failedAt(), f.attempt(), f.error()))
            .toList());
  }

  /** How those of these changes ended that have. */
  public Map<Long, RunStatus> statuses(Session session, long lane, Collection<Long> seqs)
      throws SQLException {
    Map<Long, RunStatus> statuses = new HashMap<>();
    session.query(
        "SELECT seq, status FROM afterword_run WHERE lane = ? AND seq IN " + Session.list(seqs),
        row -> statuses.put(row.getLong(1), Codes.read(RunStatus.class, row.getInt(2))),
        lane);
    return statuses;
  }

  /** The latest time of capture among a lane's runs that retention has removed; 0 if none. */
  public long prunedUntil(Session session, long lane) throws SQLException {
    return session.number("SELECT captured_at FROM afterword_pruned WHERE lane = ?", lane);
  }

  /** The sequence numbers from {@code first} to {@code last} that have a run. */
  public List<Long> seqsBetween(Session session, long lane, long first, long last)
      throws SQLException {
    return session.numbers(
        "SELECT seq FROM afterword_run WHERE lane = ? AND seq BETWEEN ? AND ?", lane, first, last);
  }

  /**
   * The outbox id of the last change of a row that ended in this lane, replays aside; 0 if there is
   * none.
   */
  public long latestOutboxId(Session session, long lane, String rowKey) throws SQLException {
    return session.number(latest("outbox_id", NOT_REPLAYED), rowKey, lane);
  }

  /** The same among the runs that are done. */
  public long latestDoneOutboxId(Session session, long lane, String rowKey) throws SQLException {
    String done = NOT_REPLAYED + " AND status = " + Codes.of(RunStatus.DONE);
    return session.number(latest("outbox_id", done), rowKey, lane);
  }

  /** The {@link Result#excerpt} of a row's last write-back in this lane, if any, since a time. */
  public @Nullable String latestWritten(Session session, long lane, String rowKey, long since)
      throws SQLException {
    return session
        .first(
            latest("written", "written IS NOT NULL AND ended_at >= " + since),
            row -> row.getString(1),
            rowKey,
            lane)
        .orElse(null);
  }

  /** {@link #latestOutboxId} for many rows, leaving out those that have no run. */
  public Map<String, Long> latestOutboxIds(Session session, long lane, Set<String> rowKeys)
      throws SQLException {
    List<Long> seqs =
        session.numbers(
            "SELECT MAX(seq) FROM %s WHERE row_key IN %s AND lane = %s GROUP BY row_key"
                .formatted(
                    dialect.indexed("afterword_run", "afterword_run_key"),
                    Session.marks(rowKeys.size()),
                    lane),
            rowKeys.toArray());
    Map<String, Long> latest = new HashMap<>();
    if (seqs.isEmpty()) {
      return latest;
    }
    List<String> replayed = new ArrayList<>();
    session.query(
        "SELECT row_key, outbox_id, origin FROM afterword_run WHERE lane = ? AND seq IN "
            + Session.list(seqs),
        row ->
            row.getInt(3) == Codes.of(Origin.REPLAY)
                ? replayed.add(row.getString(1))
                : latest.put(row.getString(1), row.getLong(2)),
        lane);
    for (String rowKey : replayed) {
      latest.put(rowKey, latestOutboxId(session, lane, rowKey));
    }
    return latest;
  }

  /** A query that takes a row's key and its lane. */
  private String latest(String column, String condition) {
    return "SELECT %s FROM %s WHERE row_key = ? AND lane = ? AND %s ORDER BY seq DESC LIMIT 1"
        .formatted(column, dialect.indexed("afterword_run", "afterword_run_key"), condition);
  }
}
