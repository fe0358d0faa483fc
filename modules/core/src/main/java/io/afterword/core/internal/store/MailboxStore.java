package io.afterword.core.internal.store;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.change.MailboxState;
import io.afterword.core.internal.change.MailboxState.Progress;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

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

  /**
   * What a fence has found.
   *
   * @param holders those who still own their mailbox, and do so until the transaction ends
   * @param outboxEnd see {@link OutboxStore#end}, if it was asked for
   */
  public record Fence(Set<MailboxOwner> holders, OptionalLong outboxEnd) {
    public boolean admits(MailboxOwner owner) {
      return holders.contains(owner);
    }
  }

  public Fence fence(Session session, Set<? extends MailboxOwner> owners, boolean withOutboxEnd)
      throws SQLException {
    return fence(session, owners, "{may wait} ", withOutboxEnd);
  }

  /** The same, but it fails where that would wait. */
  public Fence fenceAtOnce(Session session, Set<? extends MailboxOwner> owners)
      throws SQLException {
    return fence(session, owners, "", false);
  }

  private Fence fence(
      Session session, Set<? extends MailboxOwner> owners, String waiting, boolean withOutboxEnd)
      throws SQLException {
    String sql =
        waiting
            + "SELECT lane, epoch, %s FROM afterword_mailbox {index PRIMARY} WHERE lane IN %s AND %s ORDER BY lane {share lock}";
    String end = withOutboxEnd ? new OutboxStore(dialect).end() : "0";
    List<Long> ids = owners.stream().map(MailboxOwner::mailboxId).toList();
    Map<Long, Long> epochs = new HashMap<>();
    List<Long> ends =
        session.checkWritableIn(
            writable ->
                session.query(
                    dialect.statement(sql, end, ids, writable),
                    row -> {
                      epochs.put(row.getLong(1), row.getLong(2));
                      return row.getLong(3);
                    }),
            found -> !found.isEmpty());
    Set<MailboxOwner> holders = new HashSet<>(owners);
    holders.removeIf(owner -> !owner.holds(epochs));
    return new Fence(
        holders,
        withOutboxEnd && !ends.isEmpty() ? OptionalLong.of(ends.get(0)) : OptionalLong.empty());
  }

  public Progress progress(Session session, long mailboxId) throws SQLException {
    return requireNonNull(progress(session, List.of(mailboxId)).get(mailboxId));
  }

  public void record(Session session, long mailboxId, Progress progress) throws SQLException {
    long event = progress.firstOpenEvent();
    String update =
        "UPDATE afterword_progress SET first_open_event = ?, first_open_seq = ? WHERE lane = ?";
    if (session.update(update, event, progress.firstOpenSeq(), mailboxId) == 0) {
      String upsert =
          dialect.statement(
              "{upsert} afterword_progress (lane, first_open_event, first_open_seq) VALUES (?, ?, ?)");
      session.update(upsert, mailboxId, event, progress.firstOpenSeq());
    }
  }

  /** The progress of each of these mailboxes, in their order. */
  public Map<Long, Progress> progress(Session session, List<Long> mailboxIds) throws SQLException {
    Map<Long, Progress> progress = new LinkedHashMap<>();
    mailboxIds.forEach(id -> progress.put(id, MailboxState.empty().progress()));
    session.query(
        "SELECT lane, first_open_event, first_open_seq FROM afterword_progress WHERE lane IN "
            + Session.list(mailboxIds),
        row -> progress.put(row.getLong(1), new Progress(row.getLong(2), row.getLong(3))));
    return progress;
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
