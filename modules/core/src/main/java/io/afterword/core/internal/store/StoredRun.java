package io.afterword.core.internal.store;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Run;
import java.sql.ResultSet;
import java.sql.SQLException;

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

  public EndedChanges.Address address() {
    return new EndedChanges.Address(event, seq);
  }
}
