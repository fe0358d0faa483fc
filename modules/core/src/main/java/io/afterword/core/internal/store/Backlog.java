package io.afterword.core.internal.store;

import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.OpenChanges.Open;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Reads pending changes where they are. To miss none, look in the outbox, then among the open
 * changes, then in the waiting table: that is the way they move.
 */
public record Backlog(Stores stores) {
  private static final int PAGE = 1000;
  private static final long PAGE_BYTES = 4 << 20;

  public String outbox() {
    return stores.dialect().indexed("afterword_outbox", "PRIMARY");
  }

  public long countInOutbox(Session session, PendingScope scope) throws SQLException {
    return session.number(
        "SELECT COUNT(*) FROM %s WHERE lane IN %s AND %s"
            .formatted(outbox(), Session.list(scope.mailboxIds()), scope.outbox()));
  }

  /**
   * A time that no capture so far is later than: now, unless the database's clock has been set back
   * since a pending change or a dead letter was captured.
   */
  public long endOfCaptures(Session session, MailboxIds mailboxIds) throws SQLException {
    String latest =
        "SELECT MAX(captured_at) FROM %s WHERE lane IN " + Session.list(mailboxIds.all());
    long end = session.number("SELECT " + stores.dialect().now());
    long ahead = session.number(latest.formatted(outbox()));
    for (Open open : open(session, PendingScope.all(mailboxIds))) {
      ahead = Math.max(ahead, open.change().capturedAt());
    }
    ahead = Math.max(ahead, session.number(latest.formatted("afterword_waiting")));
    return ahead > session.number("SELECT " + stores.dialect().now()) ? ahead : end;
  }

  /** The changes that only the journal has; a mailbox's memory bounds their number. */
  public List<Open> open(Session session, PendingScope scope) throws SQLException {
    List<Open> open = new ArrayList<>();
    for (long mailboxId : unsettled(session, scope.mailboxIds())) {
      List<Open> found =
          new ArrayList<>(new OpenChanges(stores).in(session, mailboxId, scope.test()));
      if (!found.isEmpty()) {
        // The outbox keeps the newest batch until the mailbox's next exchange.
        long newest = found.get(found.size() - 1).event();
        List<Long> ids =
            found.stream()
                .filter(each -> each.event() == newest)
                .map(each -> each.change().outboxId())
                .toList();
        Set<Long> twins =
            Set.copyOf(
                session.numbers(
                    "SELECT id FROM %s WHERE lane = ? AND id IN %s"
                        .formatted(outbox(), Session.list(ids)),
                    mailboxId));
        found.removeIf(each -> twins.contains(each.change().outboxId()));
      }
      open.addAll(found);
    }
    return open;
  }

  /** The next of a mailbox's waiting rows that meet a condition, bounded by count and by bytes. */
  public List<Parked> parkedAfter(Session session, long mailboxId, String condition, long seq)
      throws SQLException {
    List<Long> seqs = new ArrayList<>();
    long bytes = 0;
    for (long[] stub :
        session.query(
            "SELECT seq, weight FROM afterword_waiting WHERE lane = ? AND seq > ? AND %s ORDER BY lane, seq LIMIT ?"
                .formatted(condition),
            row -> new long[] {row.getLong(1), row.getLong(2)},
            mailboxId,
            seq,
            PAGE)) {
      if (bytes < PAGE_BYTES) {
        seqs.add(stub[0]);
        bytes += stub[1];
      }
    }
    List<Parked> page = stores.waiting().load(session, mailboxId, seqs);
    return page.isEmpty() && !seqs.isEmpty()
        ? parkedAfter(session, mailboxId, condition, seqs.get(seqs.size() - 1))
        : page;
  }

  /** Takes a page of waiting rows, and tells whether to go on. */
  @FunctionalInterface
  public interface Visitor {
    boolean visit(List<Parked> page) throws SQLException;
  }

  public void eachParked(Session session, PendingScope scope, Visitor visitor) throws SQLException {
    for (long mailboxId : scope.mailboxIds()) {
      List<Parked> page = parkedAfter(session, mailboxId, scope.waiting(), 0);
      while (!page.isEmpty()
          && visitor.visit(page.stream().filter(p -> scope.test().test(p.change())).toList())) {
        page = parkedAfter(session, mailboxId, scope.waiting(), page.get(page.size() - 1).seq());
      }
    }
  }

  /** Spares an idle trigger two queries for each of its mailboxes. */
  private static List<Long> unsettled(Session session, List<Long> mailboxIds) throws SQLException {
    Map<Long, Long> firstOpen = new HashMap<>();
    session.query(
        "SELECT lane, first_open_event FROM afterword_progress WHERE lane IN "
            + Session.list(mailboxIds),
        row -> firstOpen.put(row.getLong(1), row.getLong(2)));
    return session.numbers(
        mailboxIds.stream()
            .map(
                mailboxId ->
                    "(SELECT %s FROM afterword_journal WHERE persistence_id = '%s' AND sequence_number >= %s LIMIT 1)"
                        .formatted(
                            mailboxId,
                            MailboxIds.persistenceId(mailboxId),
                            firstOpen.getOrDefault(mailboxId, 1L)))
            .collect(joining(" UNION ALL ")));
  }
}
