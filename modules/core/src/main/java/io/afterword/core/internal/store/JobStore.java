package io.afterword.core.internal.store;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Json;
import io.afterword.core.operations.Difference;
import io.afterword.core.operations.Job;
import io.afterword.core.operations.JobRequest;
import io.afterword.core.operations.Page;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Jobs, and what dry runs found. */
public record JobStore(Dialect dialect) {
  /** The rows below 0 are no jobs; migration 4 explains them. */
  private static final String JOBS = "SELECT * FROM afterword_job WHERE id > 0 ";

  private static final String ACTIVE = "id > 0 AND state <= " + Codes.of(Job.State.RUNNING);
  private static final int DELETE_CHUNK = 5000;

  /** What a new job is to do; {@link StoredJob} explains the parts. */
  public record Plan(
      String request, List<Long> lastSeqs, List<String> end, long total, long prunedUntil) {}

  /** The trigger's row is locked, so that the highest id is this job's. */
  public long insert(Session session, int trigger, JobRequest request, Plan plan)
      throws SQLException {
    session.number(
        "SELECT trigger_id FROM afterword_capture WHERE trigger_id = ? FOR UPDATE", trigger);
    String insert =
        """
        INSERT INTO afterword_job
          (trigger_id, kind, dry_run, request, bounds, place, total, pruned_until, created_at)
        VALUES (?, ?, ?, ?, ?, '[]', ?, ?, {now})
        """;
    session.update(
        dialect.statement(insert),
        trigger,
        Codes.of(request.kind()),
        request.dryRun(),
        plan.request(),
        Json.write(List.of(plan.lastSeqs(), plan.end())),
        plan.total(),
        plan.prunedUntil());
    return session.number("SELECT MAX(id) FROM afterword_job WHERE trigger_id = ?", trigger);
  }

  public Optional<StoredJob> find(Session session, long id) throws SQLException {
    return session.first(JOBS + "AND id = ?", StoredJob::read, id);
  }

  /** Newest first. */
  public List<StoredJob> latest(Session session) throws SQLException {
    return session.query(JOBS + "ORDER BY id DESC LIMIT ?", StoredJob::read, Page.MAX_SIZE);
  }

  /** Newest first. */
  public List<StoredJob> of(Session session, int trigger) throws SQLException {
    String sql = JOBS + "AND trigger_id = ? ORDER BY id DESC";
    return session.query(sql, StoredJob::read, trigger);
  }

  /** The job whose turn it is, for each trigger that has one. */
  public Map<Integer, StoredJob> due(Session session) throws SQLException {
    Map<Integer, StoredJob> due = new HashMap<>();
    session
        .query("SELECT * FROM afterword_job WHERE " + ACTIVE + " ORDER BY id", StoredJob::read)
        .forEach(job -> due.putIfAbsent(job.trigger(), job));
    return due;
  }

  /** Has each replay go on from its row; false if none has been active since this time. */
  public boolean interruptReplays(Session session, int trigger, long since) throws SQLException {
    String sql =
        "UPDATE afterword_job SET step = step + 1 WHERE trigger_id = ? AND kind = ? AND (ended_at >= ? OR %s)";
    return session.update(sql.formatted(ACTIVE), trigger, Codes.of(Job.Kind.REPLAY), since) > 0;
  }

  /** Whether a replay has history still to read. */
  public boolean isReplaying(Session session, int trigger) throws SQLException {
    String sql =
        "SELECT COUNT(*) FROM afterword_job WHERE trigger_id = ? AND kind = ? AND fed < total AND ";
    return session.number(sql + ACTIVE, trigger, Codes.of(Job.Kind.REPLAY)) > 0;
  }

  /** Whether any job of the trigger is under way. */
  public boolean isReading(Session session, int trigger) throws SQLException {
    String sql = "SELECT COUNT(*) FROM afterword_job WHERE trigger_id = ? AND " + ACTIVE;
    return session.number(sql, trigger) > 0;
  }

  /** False if the job has been cancelled, or another runner has taken this step. */
  public boolean advance(
      Session session, long id, long step, List<String> place, long fed, long finished)
      throws SQLException {
    String sql =
        "UPDATE afterword_job SET state = %s, step = step + 1, place = ?, fed = ?, finished = ? WHERE id = ? AND step = ? AND %s";
    String update = dialect.statement(sql, Job.State.RUNNING, ACTIVE);
    return session.update(update, Json.write(place), fed, finished, id, step) == 1;
  }

  /** Ends an active job, and drops the keys that marked its way. */
  public boolean end(Session session, StoredJob job, Job.State state, @Nullable String note)
      throws SQLException {
    String sql =
        "UPDATE afterword_job SET state = %s, note = ?, ended_at = {now}, place = '[]', bounds = ?%s WHERE id = ? AND %s";
    String totals = state == Job.State.DONE ? ", total = fed, finished = fed" : "";
    String bounds = Json.write(List.of(job.lastSeqs(), List.of()));
    return session.update(dialect.statement(sql, state, totals, ACTIVE), note, bounds, job.id())
        == 1;
  }

  /** Counts the job's runs by status, and keeps the counts with it. */
  public int recordEndings(Session session, StoredJob job, MailboxIds mailboxIds)
      throws SQLException {

    Map<RunStatus, Long> endings = new EnumMap<>(RunStatus.class);

    for (int i = 0; i < mailboxIds.count() && !job.dryRun(); i++) {
      new RunStore(dialect)
          .eachOfJob(
              session,
              mailboxIds.first() + i,
              job.lastSeqs().get(i),
              job.id(),
              status -> endings.merge(status, 1L, Long::sum));
    }
    String json =
        Json.write(endings.keySet().stream().map(s -> List.of(s, endings.get(s))).toList());
    return session.update("UPDATE afterword_job SET endings = ? WHERE id = ?", json, job.id());
  }

  public void noteDiscarded(Session session, long id, long discarded) throws SQLException {
    session.update(
        "UPDATE afterword_job SET finished = GREATEST(0, fed - ?) WHERE id = ?", discarded, id);
  }

  public void notePruned(Session session, long id, long until) throws SQLException {
    String sql = "UPDATE afterword_job SET pruned_until = GREATEST(pruned_until, ?) WHERE id = ?";
    session.update(sql, until, id);
  }

  /** Numbers them from {@code first}. */
  public void insertDifferences(Session session, long job, long first, List<Difference> differences)
      throws SQLException {
    List<List<@Nullable Object>> rows = new ArrayList<>();
    for (Difference each : differences) {
      List<?> columns =
          each.columns().stream()
              .map(c -> Arrays.asList(c.column(), c.current(), c.proposed()))
              .toList();
      long seq = first + rows.size();
      int verdict = Codes.of(each.verdict());
      rows.add(Arrays.asList(job, seq, each.key(), verdict, each.summary(), Json.write(columns)));
    }
    session.insert(
        "INSERT INTO afterword_difference (job, seq, row_key, verdict, summary, changes)", rows);
  }

  /** By their numbers. */
  public NavigableMap<Long, Difference> differences(
      Session session, long job, long after, int limit) throws SQLException {
    String sql =
        """
        SELECT seq, row_key, verdict, changes, summary FROM afterword_difference
        WHERE job = ? AND seq > ? ORDER BY job, seq LIMIT ?
        """;
    return session.map(sql, row -> row.getLong(1), JobStore::difference, job, after, limit);
  }

  public Map<Difference.Verdict, Long> verdicts(Session session, long job) throws SQLException {
    String sql =
        "SELECT verdict, COUNT(*) FROM afterword_difference WHERE job = ? GROUP BY verdict";
    return session.map(
        sql,
        row -> Codes.read(Difference.Verdict.class, row.getInt(1)),
        row -> row.getLong(2),
        job);
  }

  /** Removes what a trigger's dry runs found of one row. */
  public void forget(Session session, int trigger, String rowKey) throws SQLException {
    String select =
        "SELECT job, seq FROM afterword_difference WHERE row_key = ? AND job IN (SELECT id FROM afterword_job WHERE trigger_id = ?)";
    session.updateEach(
        "DELETE FROM afterword_difference WHERE job = ? AND seq = ?",
        session.query(select, row -> List.of(row.getLong(1), row.getLong(2)), rowKey, trigger));
  }

  /** In small statements, for a session in which each commits. */
  public int delete(Session session, long id) throws SQLException {
    int deleted;
    do {
      deleted = dialect.deleteSome(session, "afterword_difference", "job = ?", DELETE_CHUNK, id);
    } while (deleted == DELETE_CHUNK);
    return session.update("DELETE FROM afterword_job WHERE id = ?", id);
  }

  private static Difference difference(ResultSet row) throws SQLException {
    return new Difference(
        row.getString(2),
        Codes.read(Difference.Verdict.class, row.getInt(3)),
        Json.readNested(row.getString(4)).stream()
            .map(c -> new Difference.ColumnChange(c.get(0), c.get(1), c.get(2)))
            .toList(),
        row.getString(5));
  }
}
