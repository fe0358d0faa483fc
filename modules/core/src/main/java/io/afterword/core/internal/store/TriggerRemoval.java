package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import java.sql.SQLException;
import java.util.List;

/** Deletes a trigger's rows from every table, in an administrative session. */
public record TriggerRemoval(Dialect dialect) {
  private static final int CHUNK = 5000;
  private static final List<String> BY_MAILBOX =
      List.of(
          "afterword_outbox",
          "afterword_alert",
          "afterword_waiting",
          "afterword_attempt",
          "afterword_call",
          "afterword_step",
          "afterword_wake",
          "afterword_reference",
          "afterword_run",
          "afterword_pack",
          "afterword_progress",
          "afterword_pruned",
          "afterword_mailbox");
  private static final List<String> BY_TRIGGER =
      List.of(
          "afterword_job",
          "afterword_counter",
          "afterword_gauge",
          "afterword_holdup",
          "afterword_secret",
          "afterword_owner",
          "afterword_gap");

  /** The declaration goes last, so that a repeat still finds the trigger. */
  public void deleteRows(Session session, MailboxIds mailboxIds) throws SQLException {
    for (long mailboxId : mailboxIds.all()) {
      for (String table : List.of("afterword_snapshot", "afterword_journal")) {
        deleteAll(session, table, "persistence_id = ?", MailboxIds.persistenceId(mailboxId));
      }
    }
    for (String table : BY_MAILBOX) {
      deleteAll(session, table, "lane BETWEEN ? AND ?", mailboxIds.first(), mailboxIds.last());
    }
    deleteAll(session, "afterword_reference", "lane = ?", -mailboxIds.trigger());
    deleteAll(session, "afterword_outbox", NoteStore.OF_TRIGGER, mailboxIds.trigger());
    deleteAll(session, "afterword_value", "trigger_id = ?", mailboxIds.trigger());
    deleteAll(
        session,
        "afterword_difference",
        "job IN (SELECT id FROM afterword_job WHERE trigger_id = ?)",
        mailboxIds.trigger());
    for (String table : BY_TRIGGER) {
      session.update("DELETE FROM " + table + " WHERE trigger_id = ?", mailboxIds.trigger());
    }
    session.update("DELETE FROM afterword_trigger WHERE id = ?", mailboxIds.trigger());
    session.update("DELETE FROM afterword_capture WHERE trigger_id = ?", mailboxIds.trigger());
  }

  private void deleteAll(Session session, String table, String condition, Object... parameters)
      throws SQLException {
    int deleted;
    do {
      deleted = dialect.deleteSome(session, table, condition, CHUNK, parameters);
    } while (deleted == CHUNK);
  }
}
