package io.afterword.core.internal.store;

import io.afterword.Operation;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/**
 * The alerts that one trigger owes. Write-backs only insert, so they never meet the sender's locks.
 */
public record AlertStore(MailboxIds mailboxIds) {
  public void insert(Session session, OwedAlert alert) throws SQLException {
    OwedAlert.Letter first = alert.first();
    session.update(
        "INSERT INTO afterword_alert VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        mailboxIds.first(),
        alert.id(),
        alert.letters(),
        alert.tries(),
        alert.dueAt(),
        first.changeId(),
        first.key(),
        first.operation().name(),
        first.error(),
        first.failedAt());
  }

  /** Those with a due time come first, and then the oldest. */
  public List<OwedAlert> page(Session session, int limit) throws SQLException {
    String sql =
        "SELECT * FROM afterword_alert WHERE lane = ? ORDER BY due_at DESC, failed_at LIMIT ?";
    return session.query(sql, AlertStore::read, mailboxIds.first(), limit);
  }

  /**
   * Puts one row in the place of others, in the caller's transaction.
   *
   * @throws SQLException if someone else has replaced one of them since it was read
   */
  public void replace(Session session, List<OwedAlert> old, OwedAlert next) throws SQLException {
    for (OwedAlert each : old) {
      String sql = "DELETE FROM afterword_alert WHERE lane = ? AND id = ?";
      if (session.update(sql, mailboxIds.first(), each.id()) == 0) {
        throw new SQLException("Another process has changed the alert", "40001");
      }
    }
    insert(session, next);
  }

  /** The id changes too, so that a sender who has read the row cannot put its values back. */
  public void forget(Session session, String key) throws SQLException {
    String sql =
        "UPDATE afterword_alert SET id = id + 1, row_key = '', reason = '' WHERE lane = ? AND row_key = ?";
    session.update(sql, mailboxIds.first(), key);
  }

  private static OwedAlert read(ResultSet row) throws SQLException {
    return new OwedAlert(
        row.getLong("id"),
        row.getLong("letters"),
        row.getInt("tries"),
        row.getLong("due_at"),
        new OwedAlert.Letter(
            row.getString("change_id"),
            row.getString("row_key"),
            Operation.valueOf(row.getString("operation")),
            row.getString("reason"),
            row.getLong("failed_at")));
  }
}
