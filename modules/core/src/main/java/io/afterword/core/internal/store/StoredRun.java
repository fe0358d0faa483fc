package io.afterword.core.internal.store;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.FailedAttempt;
import io.afterword.core.operations.Run;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;

/** A row of the run table. */
public record StoredRun(long mailboxId, long seq, long event, long outboxId, Run run) {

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

  /** A column of a mailbox's last run below this sequence number; 0 if there is none. */
  public static long lastBelow(Session session, String column, long mailboxId, long below)
      throws SQLException {
    return session.number(
        "SELECT "
            + column
            + " FROM afterword_run WHERE lane = ? AND seq < ? ORDER BY lane DESC, seq DESC LIMIT 1",
        mailboxId,
        below);
  }

  /** The latest of a mailbox's chosen runs in a range of sequence numbers, latest first. */
  public static List<StoredRun> latest(
      Session session,
      Dialect dialect,
      Selection selection,
      long mailboxId,
      long from,
      long below,
      int limit)
      throws SQLException {
    Selection.Condition condition = selection.onRuns();
    return session.query(
        "SELECT * FROM %s WHERE lane = %s AND seq >= %s AND seq < %s AND %s ORDER BY lane DESC, seq DESC LIMIT %s"
            .formatted(selection.runs(dialect), mailboxId, from, below, condition.sql(), limit),
        StoredRun::read,
        condition.parameters());
  }

  /** One change's latest failed attempts, oldest first. */
  public static List<FailedAttempt> failures(Session session, long mailboxId, long seq)
      throws SQLException {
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
            mailboxId,
            seq);
    Collections.reverse(failures);
    return failures;
  }

  public EndedChanges.Address address() {
    return new EndedChanges.Address(event, seq);
  }
}
