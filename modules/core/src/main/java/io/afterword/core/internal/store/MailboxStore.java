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
public record MailboxStore(Dialect dialect) {

  public void create(Session session, MailboxIds mailboxIds) throws SQLException {
    List<Long> missing = new ArrayList<>(mailboxIds.all());
    String select = "SELECT lane FROM afterword_mailbox WHERE lane BETWEEN ? AND ?";
    missing.removeAll(session.numbers(select, mailboxIds.first(), mailboxIds.last()));
    session.insert("INSERT INTO afterword_mailbox (lane)", missing.stream().map(List::of).toList());
  }

  /** Raises the epoch, once the transactions of the previous owner have ended, and returns it. */
  public long activate(Session session, long mailboxId, String node) throws SQLException {
    String update =
        "{may wait} UPDATE afterword_mailbox SET epoch = epoch + 1, node = ? WHERE lane = ?";
    session.update(dialect.statement(update), node, mailboxId);
    return session.number("SELECT epoch FROM afterword_mailbox WHERE lane = ?", mailboxId);
  }

  /** The mailboxes' epochs, which then cannot change until the transaction ends. */
  public Map<Long, Long> fence(Session session, Collection<Long> mailboxIds) throws SQLException {
    String sql =
        "{may wait} SELECT lane, epoch FROM afterword_mailbox {index PRIMARY} WHERE lane IN %s AND %s ORDER BY lane {share lock}";
    return session.checkWritableIn(
        writable ->
            session.map(
                dialect.statement(sql, mailboxIds, writable),
                row -> row.getLong(1),
                row -> row.getLong(2)),
        epochs -> !epochs.isEmpty());
  }

  public Progress progress(Session session, long mailboxId) throws SQLException {
    String sql = "SELECT first_open_event, first_open_seq FROM afterword_progress WHERE lane = ?";
    return session
        .first(sql, row -> new Progress(row.getLong(1), row.getLong(2)), mailboxId)
        .orElse(MailboxState.empty().progress());
  }

  public void record(Session session, long mailboxId, Progress progress) throws SQLException {
    long event = progress.firstOpenEvent();
    String update =
        "UPDATE afterword_progress SET first_open_event = ?, first_open_seq = ? WHERE lane = ?";
    if (session.update(update, event, progress.firstOpenSeq(), mailboxId) == 0) {
      String upsert = dialect.statement("{upsert} afterword_progress VALUES (?, ?, ?)");
      session.update(upsert, mailboxId, event, progress.firstOpenSeq());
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
    String sql = "{may wait} SELECT epoch FROM afterword_mailbox WHERE lane = ? FOR UPDATE";
    session.number(dialect.statement(sql), mailboxId);
  }

  public Map<Long, Long> epochs(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql = "SELECT lane, epoch FROM afterword_mailbox WHERE lane BETWEEN ? AND ?";
    return session.map(
        sql, row -> row.getLong(1), row -> row.getLong(2), mailboxIds.first(), mailboxIds.last());
  }

  /** Each mailbox of any trigger, in order, with the node that activated it last. */
  public Map<Long, String> nodes(Session session) throws SQLException {
    String sql = "SELECT lane, node FROM afterword_mailbox WHERE node IS NOT NULL ORDER BY lane";
    return session.map(sql, row -> row.getLong(1), row -> row.getString(2));
  }

  /** The node of each of a trigger's mailboxes that a live member has activated. */
  public List<String> owners(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql =
        """
        SELECT b.node FROM afterword_mailbox b
        JOIN afterword_member m ON m.node = b.node JOIN afterword_node n ON n.id = b.node
        WHERE b.lane BETWEEN ? AND ? AND m.joined AND %s
        """;
    return session.query(
        sql.formatted(NodeStore.alive(dialect)),
        row -> row.getString(1),
        mailboxIds.first(),
        mailboxIds.last());
  }
}
