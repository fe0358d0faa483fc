package io.afterword.core.internal.store;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.change.StoredFormat;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.Parked.State;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Parked changes and dead letters. Only the first change of an order group is ever looked for by
 * time.
 */
public final class WaitingStore {
  private static final int BEHIND = Codes.of(State.BEHIND);
  private static final int FIRST = Codes.of(State.FIRST);
  private static final int DEAD = Codes.of(State.DEAD);
  private static final String STUB = "SELECT seq, line, state, -precedence, live, weight FROM ";

  private final Dialect dialect;
  private final String byGroup;
  private final String byDue;

  WaitingStore(Dialect dialect) {
    this.dialect = dialect;
    this.byGroup = dialect.indexed("afterword_waiting", "afterword_waiting_line");
    this.byDue = dialect.indexed("afterword_waiting", "afterword_waiting_due");
  }

  /** A parked change without its images. */
  public record Stub(
      long seq, long orderGroup, State state, int priority, boolean live, int weight) {}

  public void insert(Session session, List<Parked> parked) throws SQLException {
    session.insert(
        dialect.upsert()
            + " afterword_waiting (state, due_at, precedence, burst_at, attempts, deferrals, reason, result, lane, seq,"
            + " line, live, weight, row_key, outbox_id, captured_at, event, arrived_at, captured)",
        parked.stream().map(WaitingStore::allValues).toList());
  }

  /** Changes rows that are there already; one that an operator has removed stays away. */
  public void update(Session session, List<Parked> parked) throws SQLException {
    session.updateEach(
        """
        UPDATE afterword_waiting SET state = ?, due_at = ?, precedence = ?, burst_at = ?, attempts = ?,
          deferrals = ?, reason = ?, result = ?
        WHERE lane = ? AND seq = ?
        """,
        parked.stream().map(WaitingStore::changingValues).toList());
  }

  public void delete(Session session, long mailboxId, Collection<Long> seqs) throws SQLException {
    dialect.deleteByIds(session, "afterword_waiting", mailboxId, "seq", seqs, "TRUE");
  }

  public List<Parked> load(Session session, long mailboxId, Collection<Long> seqs)
      throws SQLException {
    return seqs.isEmpty()
        ? List.of()
        : session.query(
            "SELECT * FROM afterword_waiting WHERE lane = ? AND seq IN "
                + Session.list(seqs)
                + " ORDER BY seq",
            WaitingStore::parked,
            mailboxId);
  }

  /** The sequence numbers from {@code first} to {@code last} that are parked or dead. */
  public List<Long> seqsBetween(Session session, long mailboxId, long first, long last)
      throws SQLException {
    return session.numbers(
        "SELECT seq FROM afterword_waiting WHERE lane = ? AND seq BETWEEN ? AND ?",
        mailboxId,
        first,
        last);
  }

  /** Order groups' first changes that are due, longest overdue first. */
  public List<Stub> due(Session session, long mailboxId, long now, int limit) throws SQLException {
    return session.query(
        STUB
            + byDue
            + " WHERE lane = ? AND state = ? AND due_at <= ? ORDER BY lane, state, due_at LIMIT ?",
        WaitingStore::stub,
        mailboxId,
        FIRST,
        now,
        limit);
  }

  /** The same, most urgent first. */
  public List<Stub> dueByPriority(Session session, long mailboxId, long now, int limit)
      throws SQLException {
    return session.query(
        STUB
            + dialect.indexed("afterword_waiting", "afterword_waiting_precedence")
            + " WHERE lane = ? AND state = ? AND due_at <= ? ORDER BY lane, state, precedence, due_at LIMIT ?",
        WaitingStore::stub,
        mailboxId,
        FIRST,
        now,
        limit);
  }

  public long nextDue(Session session, long mailboxId, long now) throws SQLException {
    return session
        .first(
            "SELECT due_at FROM "
                + byDue
                + " WHERE lane = ? AND state = ? AND due_at > ? ORDER BY lane, state, due_at LIMIT 1",
            row -> row.getLong(1),
            mailboxId,
            FIRST,
            now)
        .orElse(Micros.NEVER);
  }

  /**
   * Whether anything in the mailbox can hold up a new change. Under strict order a dead letter
   * does.
   */
  public boolean holdsAny(Session session, long mailboxId, boolean strict) throws SQLException {
    return session.number(
            "SELECT 1 FROM " + byDue + " WHERE lane = ? AND state <= ? LIMIT 1",
            mailboxId,
            strict ? DEAD : FIRST)
        == 1;
  }

  /**
   * The first few changes of each order group that has any. A long order group is skipped over, not
   * scanned.
   */
  public Map<Long, List<Stub>> fronts(
      Session session, long mailboxId, Collection<Long> orderGroups, int depth, boolean strict)
      throws SQLException {
    Map<Long, List<Stub>> fronts = new HashMap<>();
    Collection<Long> remaining = orderGroups;
    while (!remaining.isEmpty()) {
      int limit = remaining.size() * depth + 100;
      List<Stub> stubs =
          session.query(
              STUB
                  + byGroup
                  + " WHERE lane = ? AND line IN "
                  + Session.list(remaining)
                  + " AND state <= ? ORDER BY lane, line, seq LIMIT ?",
              WaitingStore::stub,
              mailboxId,
              strict ? DEAD : FIRST,
              limit);
      for (Stub stub : stubs) {
        List<Stub> front =
            fronts.computeIfAbsent(stub.orderGroup(), orderGroup -> new ArrayList<>());
        if (front.size() < depth) {
          front.add(stub);
        }
      }
      long reached = stubs.size() < limit ? Long.MAX_VALUE : stubs.get(limit - 1).orderGroup();
      remaining = remaining.stream().filter(orderGroup -> orderGroup > reached).toList();
    }
    return fronts;
  }

  /**
   * Makes the front of each order group its first change, at least as urgent as the priority given
   * for the order group. Whoever removes an order group's first change calls this.
   */
  public void promote(
      Session session, long mailboxId, Map<Long, Integer> orderGroups, boolean strict)
      throws SQLException {
    List<List<Object>> promotions = new ArrayList<>();
    for (List<Stub> front : fronts(session, mailboxId, orderGroups.keySet(), 1, strict).values()) {
      Stub stub = front.get(0);
      int priority =
          Math.max(stub.priority(), orderGroups.getOrDefault(stub.orderGroup(), stub.priority()));
      if (stub.state() == State.BEHIND
          || (stub.state() == State.FIRST && priority > stub.priority())) {
        promotions.add(List.of(FIRST, -priority, mailboxId, stub.seq()));
      }
    }
    session.updateEach(
        "UPDATE afterword_waiting SET state = ?, precedence = ? WHERE lane = ? AND seq = ?",
        promotions);
  }

  /**
   * For changes that were first until an earlier one of their order group was parked or revived.
   */
  public void demote(Session session, long mailboxId, List<Long> seqs) throws SQLException {
    session.updateEach(
        "UPDATE afterword_waiting SET state = ? WHERE lane = ? AND seq = ?",
        seqs.stream().map(seq -> List.of(BEHIND, mailboxId, seq)).toList());
  }

  /** A page of the order groups that have changes behind, with their highest priority. */
  public NavigableMap<Long, Integer> groupsWithFollowers(
      Session session, long mailboxId, long afterGroup, int limit) throws SQLException {
    NavigableMap<Long, Integer> orderGroups = new TreeMap<>();
    session.query(
        "SELECT line, -MIN(precedence) FROM "
            + byGroup
            + " WHERE lane = ? AND line > ? AND state = ? GROUP BY line ORDER BY line LIMIT ?",
        row -> orderGroups.put(row.getLong(1), row.getInt(2)),
        mailboxId,
        afterGroup,
        BEHIND,
        limit);
    return orderGroups;
  }

  /** Makes dead letters the first of their order groups again, with fresh attempts. */
  public void revive(
      Session session, long mailboxId, List<Long> seqs, Parked.Revival revival, boolean keepResults)
      throws SQLException {
    session.update(
        """
        UPDATE afterword_waiting
        SET state = ?, due_at = 0, attempts = 0, deferrals = 0,
          revived = CASE WHEN reason LIKE ? THEN %s ELSE %s END, reason = NULL, result = %s
        WHERE lane = ? AND seq IN %s
        """
            .formatted(
                Codes.of(Parked.Revival.CONFIRMED),
                Codes.of(revival),
                keepResults ? "result" : "NULL",
                Session.list(seqs)),
        FIRST,
        Parked.WITHHELD + "%",
        mailboxId);
  }

  public void explain(Session session, long mailboxId, long seq, String reason)
      throws SQLException {
    session.update(
        "UPDATE afterword_waiting SET reason = ? WHERE lane = ? AND seq = ?",
        reason,
        mailboxId,
        seq);
  }

  /** Reads a row of {@code SELECT *}. */
  public static Parked parked(ResultSet row) throws SQLException {
    String result = row.getString("result");
    return new Parked(
        row.getLong("lane"),
        row.getLong("seq"),
        Codes.read(State.class, row.getInt("state")),
        row.getLong("due_at"),
        -row.getInt("precedence"),
        row.getString("row_key"),
        row.getLong("event"),
        row.getLong("arrived_at"),
        row.getLong("burst_at"),
        row.getInt("attempts"),
        row.getInt("deferrals"),
        Codes.read(Parked.Revival.class, row.getInt("revived")),
        row.getString("reason"),
        result == null ? null : Result.parse(result),
        StoredFormat.readChange(row.getBytes("captured")));
  }

  private static Stub stub(ResultSet row) throws SQLException {
    return new Stub(
        row.getLong(1),
        row.getLong(2),
        Codes.read(State.class, row.getInt(3)),
        row.getInt(4),
        row.getBoolean(5),
        row.getInt(6));
  }

  /** Precedence is the priority negated, so that one ascending index serves. */
  private static List<@Nullable Object> changingValues(Parked p) {
    Result result = p.result();
    return Arrays.asList(
        Codes.of(p.state()),
        p.dueAt(),
        -p.priority(),
        p.burstAt(),
        p.attempts(),
        p.deferrals(),
        p.reason(),
        result == null ? null : result.toJson(),
        p.mailboxId(),
        p.seq());
  }

  private static List<@Nullable Object> allValues(Parked p) {
    Captured change = p.change();
    List<@Nullable Object> values = new ArrayList<>(changingValues(p));
    Collections.addAll(
        values,
        change.orderGroup(),
        change.isLive(),
        change.weight(),
        p.rowKey(),
        change.outboxId(),
        change.capturedAt(),
        p.event(),
        p.arrivedAt(),
        StoredFormat.write(change));
    return values;
  }
}
