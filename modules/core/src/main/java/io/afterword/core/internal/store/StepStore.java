package io.afterword.core.internal.store;

import io.afterword.core.internal.change.StepLog;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.StepEntry;
import io.afterword.core.operations.StepEntry.Kind;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Steps' values, lookups, waits and callbacks, by their change's mailbox and outbox id. */
public record StepStore(Dialect dialect) {
  private static final int SHOWN_CHARS = 2000;
  private static final String DELETE_ONE =
      "DELETE FROM afterword_step WHERE lane = ? AND outbox_id = ? AND kind = ? AND name = ?";
  private static final String OF_CHANGES =
      " FROM afterword_step {index PRIMARY} WHERE lane = ? AND outbox_id IN %s";

  /**
   * The change that an entry belongs to.
   *
   * @param seq 0 where that is not known, as for a callback
   */
  public record Address(long mailboxId, long outboxId, long seq, long capturedAt) {}

  /** An entry to store. */
  public record Addition(Address change, StepEntry entry) {
    private List<Object> values() {
      return List.of(
          change.mailboxId(),
          change.outboxId(),
          Codes.of(entry.kind()),
          entry.name(),
          change.seq(),
          change.capturedAt(),
          Micros.of(entry.storedAt()),
          entry.content());
    }
  }

  /** Fails on the primary key if one is there already. */
  public void insert(Session session, List<Addition> additions) throws SQLException {
    session.insertInBulk(
        "INSERT INTO afterword_step (lane, outbox_id, kind, name, seq, captured_at, stored_at, content)",
        additions.stream().map(Addition::values).toList());
  }

  /** Most mailboxes have none, which spares them the other statements. */
  public boolean holdsAny(Session session, long mailboxId) throws SQLException {
    return session.number("SELECT 1 FROM afterword_step WHERE lane = ? LIMIT 1", mailboxId) == 1;
  }

  public Optional<StepEntry> find(Session session, Address change, Kind kind, String name)
      throws SQLException {
    return session.first(
        "SELECT kind, name, stored_at, content FROM afterword_step WHERE lane = ? AND outbox_id = ? AND kind = ? AND name = ? AND captured_at = ?",
        StepStore::entry,
        change.mailboxId(),
        change.outboxId(),
        Codes.of(kind),
        name,
        change.capturedAt());
  }

  /** The change with this outbox id, if any of its calls has stored something. */
  public Optional<Address> address(Session session, long mailboxId, long outboxId)
      throws SQLException {
    return session.first(
        "SELECT seq, captured_at FROM afterword_step WHERE lane = ? AND outbox_id = ? AND seq > 0 LIMIT 1",
        row -> new Address(mailboxId, outboxId, row.getLong(1), row.getLong(2)),
        mailboxId,
        outboxId);
  }

  /** The logs of those of these changes that have one. */
  public Map<Long, StepLog> logs(Session session, long mailboxId, Collection<Long> outboxIds)
      throws SQLException {
    return logs(session, mailboxId, outboxIds, "content");
  }

  /** One change's entries for an operator, oldest first, with the start of each content. */
  public List<StepEntry> shown(Session session, long mailboxId, long outboxId) throws SQLException {
    return logs(session, mailboxId, List.of(outboxId), "LEFT(content, " + SHOWN_CHARS + ")")
        .getOrDefault(outboxId, StepLog.EMPTY)
        .entries()
        .stream()
        .filter(entry -> !entry.name().equals(StepLog.ROW))
        .sorted(Comparator.comparing(StepEntry::storedAt).thenComparing(StepEntry::kind))
        .toList();
  }

  /** Whether any of these changes has stored more than lookups. */
  public boolean anyHasBegun(Session session, long mailboxId, Collection<Long> outboxIds)
      throws SQLException {
    String sql = "SELECT 1" + OF_CHANGES + " AND kind <> %s LIMIT 1";
    return session.number(dialect.statement(sql, outboxIds, Kind.LOOKUP), mailboxId) == 1;
  }

  /** Roughly what those logs would take in memory. */
  public Map<Long, Long> weights(Session session, long mailboxId, Collection<Long> outboxIds)
      throws SQLException {
    String sql =
        "SELECT outbox_id, SUM(%s + OCTET_LENGTH(content))" + OF_CHANGES + " GROUP BY outbox_id";
    return outboxIds.isEmpty()
        ? Map.of()
        : session.map(
            dialect.statement(sql, StepLog.ENTRY_BYTES, outboxIds),
            row -> row.getLong(1),
            row -> row.getLong(2),
            mailboxId);
  }

  /** The names of the callbacks that have come for these changes. */
  public Set<Map.Entry<Long, String>> callbacks(
      Session session, long mailboxId, Collection<Long> outboxIds) throws SQLException {
    String sql = "SELECT outbox_id, name" + OF_CHANGES + " AND kind = %s";
    return Set.copyOf(
        session.query(
            dialect.statement(sql, outboxIds, Kind.CALLBACK),
            row -> Map.entry(row.getLong(1), row.getString(2)),
            mailboxId));
  }

  /** For changes that have ended, whose entries are only shown from now on. */
  public void shorten(Session session, long mailboxId, Collection<Long> outboxIds)
      throws SQLException {
    String sql =
        "UPDATE afterword_step SET content = LEFT(content, %1$s) WHERE lane = ? AND outbox_id = ? AND kind = ? AND name = ?";
    session.updateEach(
        sql.formatted(StepLog.KEPT_CHARS),
        keys(session, mailboxId, outboxIds, "CHAR_LENGTH(content) > " + StepLog.KEPT_CHARS));
  }

  /** Lets these changes wait anew for the callbacks that did not come in time. */
  public void clearTimeouts(Session session, long mailboxId, Collection<Long> outboxIds)
      throws SQLException {
    // The handler died of the latest. It has gone on without the callbacks of earlier ones.
    String latest =
        "kind = %1$s AND stored_at = (SELECT MAX(t.stored_at) FROM afterword_step t WHERE t.lane = afterword_step.lane AND t.outbox_id = afterword_step.outbox_id AND t.kind = %1$s)";
    String sql =
        "DELETE FROM afterword_step WHERE lane = ? AND outbox_id = ? AND kind IN (?, %s) AND name = ?";
    session.updateEach(
        dialect.statement(sql, Kind.WAIT),
        keys(session, mailboxId, outboxIds, dialect.statement(latest, Kind.TIMEOUT)));
  }

  /** Makes these changes read their lookups again, unless a step has been made of them. */
  public void clearLookups(Session session, long mailboxId, Collection<Long> outboxIds)
      throws SQLException {
    String unused =
        "kind = %1$s AND NOT EXISTS (SELECT 1 FROM afterword_step t WHERE t.lane = afterword_step.lane AND t.outbox_id = afterword_step.outbox_id AND t.kind <> %1$s)";
    session.updateEach(
        DELETE_ONE, keys(session, mailboxId, outboxIds, dialect.statement(unused, Kind.LOOKUP)));
  }

  /** Makes a change that has ended run its steps again, and the lookups that were shortened. */
  public void clearValues(Session session, long mailboxId, long outboxId) throws SQLException {
    String kinds =
        dialect.statement(
            "(kind = %s OR kind = %s AND CHAR_LENGTH(content) >= %s)",
            Kind.STEP, Kind.LOOKUP, StepLog.KEPT_CHARS);
    session.updateEach(DELETE_ONE, keys(session, mailboxId, List.of(outboxId), kinds));
  }

  /** Removes all that these changes have stored, with their references. */
  public void delete(Session session, long mailboxId, Collection<Long> outboxIds)
      throws SQLException {
    if (!outboxIds.isEmpty() && holdsAny(session, mailboxId)) {
      dialect.deleteByIds(session, "afterword_step", mailboxId, "outbox_id", outboxIds, "TRUE");
      new ReferenceStore(dialect).delete(session, mailboxId, outboxIds);
    }
  }

  private Map<Long, StepLog> logs(
      Session session, long mailboxId, Collection<Long> outboxIds, String content)
      throws SQLException {
    Map<Long, StepLog> logs = new HashMap<>();
    if (!outboxIds.isEmpty()) {
      session.query(
          dialect.statement(
              "SELECT kind, name, stored_at, %s, outbox_id" + OF_CHANGES, content, outboxIds),
          row -> {
            long id = row.getLong(5);
            logs.put(id, logs.getOrDefault(id, StepLog.EMPTY).with(entry(row)));
            return id;
          },
          mailboxId);
    }
    return logs;
  }

  /** Rows are changed by their keys, so that no scan meets a callback that is not committed. */
  private List<List<Object>> keys(
      Session session, long mailboxId, Collection<Long> outboxIds, String condition)
      throws SQLException {
    String sql = "SELECT outbox_id, kind, name" + OF_CHANGES + " AND %s";
    return outboxIds.isEmpty()
        ? List.of()
        : session.query(
            dialect.statement(sql, outboxIds, condition),
            row -> List.of(mailboxId, row.getLong(1), row.getInt(2), row.getString(3)),
            mailboxId);
  }

  private static StepEntry entry(ResultSet row) throws SQLException {
    return new StepEntry(
        Codes.read(Kind.class, row.getInt(1)),
        row.getString(2),
        Micros.instant(row.getLong(3)),
        row.getString(4));
  }
}
