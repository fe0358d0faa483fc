package io.afterword.core.internal.operations;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Codes;
import io.afterword.core.internal.model.Micros;
import io.afterword.core.internal.model.Result;
import io.afterword.core.internal.sql.Dialect;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.operations.FailedAttempt;
import io.afterword.core.operations.Run;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;

/** A row of the run table. */
record StoredRun(long lane, long seq, long event, long outboxId, Run run) {

  /** Reads a row of {@code SELECT *}. */
  static StoredRun read(ResultSet row) throws SQLException {
    long capturedAt = row.getLong("captured_at");
    long outboxId = row.getLong("outbox_id");
    return new StoredRun(
        row.getLong("lane"),
        row.getLong("seq"),
        row.getLong("event"),
        outboxId,
        new Run(
            Captured.id(capturedAt, outboxId),
            row.getString("row_key"),
            Codes.read(Operation.class, row.getInt("operation")),
            Codes.read(Origin.class, row.getInt("origin")),
            row.getLong("job"),
            Codes.read(RunStatus.class, row.getInt("status")),
            row.getInt("attempts"),
            row.getString("summary"),
            Result.parseExcerpt(row.getString("written")),
            Micros.instant(capturedAt),
            Micros.instant(row.getLong("ended_at"))));
  }

  /** A column of a lane's last run below this sequence number; 0 if there is none. */
  static long lastBelow(Session session, String column, long lane, long below) throws SQLException {
    return session.number(
        "SELECT "
            + column
            + " FROM afterword_run WHERE lane = ? AND seq < ? ORDER BY lane DESC, seq DESC LIMIT 1",
        lane,
        below);
  }

  /** The latest of a lane's chosen runs in a range of sequence numbers, latest first. */
  static List<StoredRun> latest(
      Session session,
      Dialect dialect,
      Selection selection,
      long lane,
      long from,
      long below,
      int limit)
      throws SQLException {
    Selection.Condition condition = selection.onRuns();
    return session.query(
        "SELECT * FROM %s WHERE lane = %s AND seq >= %s AND seq < %s AND %s ORDER BY lane DESC, seq DESC LIMIT %s"
            .formatted(selection.runs(dialect), lane, from, below, condition.sql(), limit),
        StoredRun::read,
        condition.parameters());
  }

  /** One change's latest failed attempts, oldest first. */
  static List<FailedAttempt> failures(Session session, long lane, long seq) throws SQLException {
    List<FailedAttempt> failures =
        session.query(
            """
            SELECT attempt, failed_at, error FROM afterword_attempt
            WHERE lane = ? AND seq = ? ORDER BY failed_at DESC, attempt DESC LIMIT 100
            """,
            row -> {
              String[] text = row.getString(3).split("\n", 2);
              return new FailedAttempt(
                  row.getInt(1),
                  Micros.instant(row.getLong(2)),
                  text[0],
                  text.length == 1 ? null : text[1]);
            },
            lane,
            seq);
    Collections.reverse(failures);
    return failures;
  }

  Originals.Address address() {
    return new Originals.Address(event, seq);
  }
}
