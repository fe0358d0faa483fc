package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.FailedAttempt;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Failed attempts, which go when their change's run does. */
public record AttemptStore(Dialect dialect) {
  /** A failed attempt to record. Its stack trace is stored after the one line of its error. */
  public record Failure(
      long mailboxId, long seq, long failedAt, int attempt, String error, @Nullable String trace) {
    private List<Object> values() {
      String text = trace == null ? error : error + "\n" + trace;
      return List.of(mailboxId, seq, failedAt, attempt, text);
    }
  }

  public void insert(Session session, List<Failure> failures) throws SQLException {
    session.insertAll(
        dialect.statement(
            "{upsert} afterword_attempt (lane, seq, failed_at, attempt, error) VALUES {rows}"),
        failures.stream().map(Failure::values).toList());
  }

  /** One change's latest, oldest first. */
  public List<FailedAttempt> of(Session session, long mailboxId, long seq) throws SQLException {
    String sql =
        """
        SELECT attempt, failed_at, error FROM afterword_attempt
        WHERE lane = ? AND seq = ? ORDER BY failed_at DESC, attempt DESC LIMIT 100
        """;
    List<FailedAttempt> failures = session.query(sql, AttemptStore::failure, mailboxId, seq);
    Collections.reverse(failures);
    return failures;
  }

  /** Most changes have none, so it first asks whether any in their range has. */
  void delete(Session session, long mailboxId, List<Long> seqs) throws SQLException {
    String any = "SELECT 1 FROM afterword_attempt WHERE lane = ? AND seq BETWEEN ? AND ? LIMIT 1";
    if (session.number(any, mailboxId, Collections.min(seqs), Collections.max(seqs)) == 1) {
      dialect.deleteByIds(session, "afterword_attempt", mailboxId, "seq", seqs, "TRUE");
    }
  }

  private static FailedAttempt failure(ResultSet row) throws SQLException {
    String[] text = row.getString(3).split("\n", 2);
    String trace = text.length == 1 ? null : text[1];
    return new FailedAttempt(row.getInt(1), Micros.instant(row.getLong(2)), text[0], trace);
  }
}
