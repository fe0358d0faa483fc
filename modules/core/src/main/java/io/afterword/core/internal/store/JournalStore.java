package io.afterword.core.internal.store;

import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.change.MailboxEvent;
import io.afterword.core.internal.change.StoredFormat;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads the tables that Akka Persistence JDBC writes, so that no actor system is needed. */
public final class JournalStore {
  private static final int PAGE = 8;
  private static final int ROW_OVERHEAD_BYTES = 150;

  /** Receives events in order. */
  @FunctionalInterface
  public interface Visitor {
    void visit(long number, MailboxEvent event) throws SQLException;
  }

  public Optional<MailboxEvent> event(Session session, long mailboxId, long number)
      throws SQLException {
    String sql =
        "SELECT event_payload FROM afterword_journal WHERE persistence_id = ? AND sequence_number = ?";
    String id = MailboxIds.persistenceId(mailboxId);
    return session.first(sql, row -> StoredFormat.readEvent(row.getBytes(1)), id, number);
  }

  /** Visits a mailbox's events from this number on, holding only a few at a time. */
  public void scan(Session session, long mailboxId, long from, Visitor visitor)
      throws SQLException {
    String sql =
        """
        SELECT sequence_number, event_payload FROM afterword_journal
        WHERE persistence_id = ? AND sequence_number >= ? ORDER BY sequence_number LIMIT ?
        """;
    Session.Reader<Map.Entry<Long, MailboxEvent>> reader =
        row -> Map.entry(row.getLong(1), StoredFormat.readEvent(row.getBytes(2)));
    long next = from;
    List<Map.Entry<Long, MailboxEvent>> page;
    do {
      page = session.query(sql, reader, MailboxIds.persistenceId(mailboxId), next, PAGE);
      for (Map.Entry<Long, MailboxEvent> entry : page) {
        visitor.visit(entry.getKey(), entry.getValue());
        next = entry.getKey() + 1;
      }
    } while (page.size() == PAGE);
  }

  /** The sizes of a mailbox's events, from this number on. */
  public List<StoredSize> sizes(Session session, long mailboxId, long from, int limit)
      throws SQLException {
    String sql =
        """
        SELECT sequence_number, OCTET_LENGTH(event_payload) FROM afterword_journal
        WHERE persistence_id = ? AND sequence_number >= ? ORDER BY persistence_id, sequence_number LIMIT ?
        """;
    return session.query(
        sql,
        row -> new StoredSize(row.getLong(1), row.getLong(2) + ROW_OVERHEAD_BYTES),
        MailboxIds.persistenceId(mailboxId),
        from,
        limit);
  }

  /** SQL for whether the journal has an event. */
  static String has(long mailboxId, long number) {
    return "EXISTS (SELECT 1 FROM afterword_journal WHERE persistence_id = '"
        + MailboxIds.persistenceId(mailboxId)
        + "' AND sequence_number = "
        + number
        + ")";
  }

  /** The number of the first event that is kept; 0 if there is none. */
  long firstEvent(Session session, long mailboxId) throws SQLException {
    String sql = "SELECT MIN(sequence_number) FROM afterword_journal WHERE persistence_id = ?";
    return session.number(sql, MailboxIds.persistenceId(mailboxId));
  }

  /** The number of the event that the latest snapshot includes; 0 if there is none. */
  public long latestSnapshot(Session session, long mailboxId) throws SQLException {
    String sql = "SELECT MAX(sequence_number) FROM afterword_snapshot WHERE persistence_id = ?";
    return session.number(sql, MailboxIds.persistenceId(mailboxId));
  }

  /** Removes the first of a mailbox's events below a number, and returns how many. */
  public int prune(Session session, long mailboxId, long below, int limit) throws SQLException {
    String id = MailboxIds.persistenceId(mailboxId);
    String select =
        """
        SELECT sequence_number FROM afterword_journal WHERE persistence_id = ? AND sequence_number < ?
        ORDER BY persistence_id, sequence_number LIMIT ?
        """;
    List<List<Object>> events =
        session.query(select, row -> List.of(id, row.getLong(1)), id, below, limit);
    session.updateEach(
        "DELETE FROM afterword_journal WHERE persistence_id = ? AND sequence_number = ?", events);
    return events.size();
  }

  public void dropOldSnapshots(Session session, long mailboxId) throws SQLException {
    String id = MailboxIds.persistenceId(mailboxId);
    List<Long> numbers =
        session.numbers(
            "SELECT sequence_number FROM afterword_snapshot WHERE persistence_id = ? ORDER BY sequence_number DESC",
            id);
    String delete =
        "DELETE FROM afterword_snapshot WHERE persistence_id = ? AND sequence_number = ?";
    session.updateEach(
        delete, numbers.stream().skip(1).map(number -> List.of(id, number)).toList());
  }

  /** The one change that Akka does not make: a forgotten row's images leave an event. */
  public void replace(Session session, long mailboxId, long number, MailboxEvent event)
      throws SQLException {
    String sql =
        "UPDATE afterword_journal SET event_payload = ? WHERE persistence_id = ? AND sequence_number = ?";
    session.update(sql, StoredFormat.write(event), MailboxIds.persistenceId(mailboxId), number);
  }

  /** The mailboxes that have an event with the number given for them, or a later one. */
  List<Long> reaching(Session session, Map<Long, Long> numbers) throws SQLException {
    String one =
        "(SELECT %s FROM afterword_journal WHERE persistence_id = '%s' AND sequence_number >= %s LIMIT 1)";
    return session.numbers(
        numbers.keySet().stream()
            .map(id -> one.formatted(id, MailboxIds.persistenceId(id), numbers.get(id)))
            .collect(joining(" UNION ALL ")));
  }

  /** The payloads of those of these events that are no larger than this, by number. */
  Map<Long, byte[]> small(Session session, long mailboxId, Set<Long> numbers, int maxBytes)
      throws SQLException {
    String sql =
        """
        SELECT sequence_number, event_payload FROM afterword_journal
        WHERE persistence_id = ? AND sequence_number IN %s AND OCTET_LENGTH(event_payload) <= ?
        """;
    String id = MailboxIds.persistenceId(mailboxId);
    String select = sql.formatted(Session.list(numbers));
    return session.map(select, row -> row.getLong(1), row -> row.getBytes(2), id, maxBytes);
  }
}
