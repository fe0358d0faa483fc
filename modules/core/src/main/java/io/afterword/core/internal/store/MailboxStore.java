package io.afterword.core.internal.store;

import io.afterword.core.internal.change.MailboxState;
import io.afterword.core.internal.change.MailboxState.Progress;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Each mailbox's epoch, which fences out its earlier owners, and how far it has settled. */
public final class MailboxStore {
  private final Dialect dialect;

  MailboxStore(Dialect dialect) {
    this.dialect = dialect;
  }

  public void create(Session session, MailboxIds mailboxIds) throws SQLException {
    List<Long> missing = new ArrayList<>(mailboxIds.all());
    missing.removeAll(
        session.numbers(
            "SELECT lane FROM afterword_mailbox WHERE lane BETWEEN ? AND ?",
            mailboxIds.first(),
            mailboxIds.last()));
    session.insert("INSERT INTO afterword_mailbox (lane)", missing.stream().map(List::of).toList());
  }

  /** Raises the epoch, once the transactions of the previous owner have ended, and returns it. */
  public long activate(Session session, long mailboxId, String node) throws SQLException {
    session.update(
        dialect.statement(
            "{may wait} UPDATE afterword_mailbox SET epoch = epoch + 1, node = ? WHERE lane = ?"),
        node,
        mailboxId);
    return session.number("SELECT epoch FROM afterword_mailbox WHERE lane = ?", mailboxId);
  }

  /** The mailboxes' epochs, which then cannot change until the transaction ends. */
  public Map<Long, Long> fence(Session session, Collection<Long> mailboxIds) throws SQLException {
    return session.checkWritableIn(
        writable -> fence(session, mailboxIds, writable), epochs -> !epochs.isEmpty());
  }

  private Map<Long, Long> fence(Session session, Collection<Long> mailboxIds, String condition)
      throws SQLException {
    return session.map(
        dialect.statement(
            "{may wait} SELECT lane, epoch FROM afterword_mailbox {index PRIMARY} WHERE lane IN %s AND %s ORDER BY lane {share lock}",
            mailboxIds, condition),
        row -> row.getLong(1),
        row -> row.getLong(2));
  }

  public Progress progress(Session session, long mailboxId) throws SQLException {
    return session
        .first(
            "SELECT first_open_event, first_open_seq FROM afterword_progress WHERE lane = ?",
            row -> new Progress(row.getLong(1), row.getLong(2)),
            mailboxId)
        .orElse(MailboxState.empty().progress());
  }

  public void record(Session session, long mailboxId, Progress progress) throws SQLException {
    if (session.update(
            "UPDATE afterword_progress SET first_open_event = ?, first_open_seq = ? WHERE lane = ?",
            progress.firstOpenEvent(),
            progress.firstOpenSeq(),
            mailboxId)
        == 0) {
      session.update(
          dialect.statement("{upsert} afterword_progress VALUES (?, ?, ?)"),
          mailboxId,
          progress.firstOpenEvent(),
          progress.firstOpenSeq());
    }
  }

  /** For each of these mailboxes, in their order, the event from which recovery would read. */
  Map<Long, Long> firstOpenEvents(Session session, List<Long> mailboxIds) throws SQLException {
    Map<Long, Long> firstOpen = new LinkedHashMap<>();
    mailboxIds.forEach(id -> firstOpen.put(id, MailboxState.empty().progress().firstOpenEvent()));
    session.query(
        "SELECT lane, first_open_event FROM afterword_progress WHERE lane IN "
            + Session.list(mailboxIds),
        row -> firstOpen.put(row.getLong(1), row.getLong(2)));
    return firstOpen;
  }

  /** Until the transaction ends, the mailbox parks and ends nothing. */
  public void hold(Session session, long mailboxId) throws SQLException {
    session.number(
        dialect.statement(
            "{may wait} SELECT epoch FROM afterword_mailbox WHERE lane = ? FOR UPDATE"),
        mailboxId);
  }

  public Map<Long, Long> epochs(Session session, MailboxIds mailboxIds) throws SQLException {
    return session.map(
        "SELECT lane, epoch FROM afterword_mailbox WHERE lane BETWEEN ? AND ?",
        row -> row.getLong(1),
        row -> row.getLong(2),
        mailboxIds.first(),
        mailboxIds.last());
  }

  /** Each mailbox of any trigger, in order, with the node that activated it last. */
  public Map<Long, String> nodes(Session session) throws SQLException {
    return session.map(
        "SELECT lane, node FROM afterword_mailbox WHERE node IS NOT NULL ORDER BY lane",
        row -> row.getLong(1),
        row -> row.getString(2));
  }

  /** The node of each of a trigger's mailboxes that a live member has activated. */
  public List<String> owners(Session session, MailboxIds mailboxIds) throws SQLException {
    return session.query(
        """
        SELECT b.node FROM afterword_mailbox b
        JOIN afterword_member m ON m.node = b.node JOIN afterword_node n ON n.id = b.node
        WHERE b.lane BETWEEN ? AND ? AND m.joined AND %s
        """
            .formatted(NodeStore.alive(dialect)),
        row -> row.getString(1),
        mailboxIds.first(),
        mailboxIds.last());
  }
}
