package io.afterword.core.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Json;
import io.afterword.core.operations.Job;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A row of the job table.
 *
 * @param request a replay's selection as JSON, or a backfill's condition
 * @param lastSeqs each mailbox's last run when the job was made: a replay's end, and below all the
 *     job's own runs
 * @param end the place at which a backfill ends
 * @param place how far its source has been read; empty at the start
 * @param fed how many changes it has made
 */
public record StoredJob(
    long id,
    int trigger,
    Job.Kind kind,
    boolean dryRun,
    Job.State state,
    String request,
    List<Long> lastSeqs,
    List<String> end,
    List<String> place,
    long step,
    long total,
    long fed,
    long finished,
    Map<RunStatus, Long> endings,
    long prunedUntil,
    @Nullable String note,
    long createdAt,
    long endedAt) {
  /** Reads a row of {@code SELECT *}. */
  static StoredJob read(ResultSet row) throws SQLException {
    List<List<String>> bounds = Json.readNested(row.getString("bounds"));
    Map<RunStatus, Long> endings = new EnumMap<>(RunStatus.class);
    for (List<String> ending :
        Json.readNested(requireNonNullElse(row.getString("endings"), "[]"))) {
      endings.put(RunStatus.valueOf(ending.get(0)), Long.parseLong(ending.get(1)));
    }
    return new StoredJob(
        row.getLong("id"),
        row.getInt("trigger_id"),
        Codes.read(Job.Kind.class, row.getInt("kind")),
        row.getBoolean("dry_run"),
        Codes.read(Job.State.class, row.getInt("state")),
        row.getString("request"),
        bounds.get(0).stream().map(Long::valueOf).toList(),
        bounds.get(1),
        List.copyOf(Json.read(row.getString("place").getBytes(UTF_8))),
        row.getLong("step"),
        row.getLong("total"),
        row.getLong("fed"),
        row.getLong("finished"),
        Collections.unmodifiableMap(endings),
        row.getLong("pruned_until"),
        row.getString("note"),
        row.getLong("created_at"),
        row.getLong("ended_at"));
  }

  public Selection selection() {
    return Selection.parse(request);
  }

  public boolean isActive() {
    return state == Job.State.QUEUED || state == Job.State.RUNNING;
  }
}
