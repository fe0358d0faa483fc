package io.afterword.core.internal.store;

import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.core.internal.change.CallbackToken;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.change.StoredFormat;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.Parked.State;
import io.afterword.core.internal.store.PendingChanges.Pending;
import io.afterword.core.internal.util.Codes;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.StepEntry;
import java.nio.ByteBuffer;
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
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Parked changes and dead letters. Only the first change of an order group is ever looked for by
 * time.
 */
public record WaitingStore(Dialect dialect) {
  private static final int BEHIND = Codes.of(State.BEHIND);
  private static final int FIRST = Codes.of(State.FIRST);

  private static final int AWAITING = Codes.of(State.AWAITING);
  static final String ACTIVE = "state IN (%s, %s)".formatted(BEHIND, FIRST);
  static final String NOT_DEAD = "state IN (%s, %s, %s)".formatted(BEHIND, FIRST, AWAITING);
  private static final int PAGE = 1000;
  private static final long PAGE_BYTES = 4 << 20;
  private static final String KEY_HASH = StoredFormat.keyHashIn("captured");
  private static final String STUB =
      "SELECT seq, line, state, -precedence, live, weight, outbox_id ";

  /** A parked change without its images. */
  public record Stub(
      long seq,
      long orderGroup,
      State state,
      int priority,
      boolean live,
      int weight,
      long outboxId) {}

  public void insert(Session session, List<Parked> parked) throws SQLException {
    session.insertAll(
        dialect.statement(
            "{upsert} afterword_waiting (state, due_at, precedence, burst_at, attempts, deferrals, reason, result, lane, seq, line, live, weight, row_key, outbox_id, captured_at, event, arrived_at, captured, revived) VALUES {rows}"),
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

  public int delete(Session session, long mailboxId, Collection<Long> seqs) throws SQLException {
    return dialect.deleteByIds(session, "afterword_waiting", mailboxId, "seq", seqs, "TRUE");
  }

  /** The event of a mailbox's first row from this number on that has arrived since then. */
  public Optional<Long> firstEvent(Session session, long mailboxId, long fromSeq, long since)
      throws SQLException {
    String sql =
        "SELECT event FROM afterword_waiting WHERE lane = ? AND seq >= ? AND arrived_at >= ? ORDER BY lane, seq LIMIT 1";
    return session.first(sql, row -> row.getLong(1), mailboxId, fromSeq, since);
  }

  public List<Parked> load(Session session, long mailboxId, Collection<Long> seqs)
      throws SQLException {
    String sql = "SELECT * FROM afterword_waiting WHERE lane = ? AND seq IN %s ORDER BY seq";
    return seqs.isEmpty()
        ? List.of()
        : session.query(dialect.statement(sql, seqs), WaitingStore::parked, mailboxId);
  }

  /** The sequence numbers from {@code first} to {@code last} that are parked or dead. */
  List<Long> seqsBetween(Session session, long mailboxId, long first, long last)
      throws SQLException {
    String sql = "SELECT seq FROM afterword_waiting WHERE lane = ? AND seq BETWEEN ? AND ?";
    return session.numbers(sql, mailboxId, first, last);
  }

  /** Order groups' first changes that are due, the most urgent or the longest overdue first. */
  public List<Stub> due(Session session, long mailboxId, long now, int limit, boolean byPriority)
      throws SQLException {
    String from =
        byPriority
            ? "FROM afterword_waiting {index afterword_waiting_precedence} WHERE lane = ? AND state = ? AND due_at <= ? ORDER BY lane, state, precedence, due_at LIMIT ?"
            : "FROM afterword_waiting {index afterword_waiting_due} WHERE lane = ? AND state = ? AND due_at <= ? ORDER BY lane, state, due_at LIMIT ?";
    return session.query(
        dialect.statement(STUB + from), WaitingStore::stub, mailboxId, FIRST, now, limit);
  }

  public long nextDue(Session session, long mailboxId, long now) throws SQLException {
    return dueAfter(session, mailboxId, FIRST, now);
  }

  private long dueAfter(Session session, long mailboxId, int state, long time) throws SQLException {
    String sql =
        "SELECT due_at FROM afterword_waiting {index afterword_waiting_due} WHERE lane = ? AND state = ? AND due_at > ? ORDER BY lane, state, due_at LIMIT 1";
    return session
        .first(dialect.statement(sql), row -> row.getLong(1), mailboxId, state, time)
        .orElse(Micros.NEVER);
  }

  /** Some of the changes whose wait for a callback has run out. */
  public List<Long> overdue(Session session, long mailboxId, long now, int limit)
      throws SQLException {
    String sql =
        "SELECT seq FROM afterword_waiting {index afterword_waiting_due} WHERE lane = ? AND state = ? AND due_at <= ? ORDER BY lane, state, due_at LIMIT ?";
    return session.numbers(dialect.statement(sql), mailboxId, AWAITING, now, limit);
  }

  /** When the first wait for a callback runs out, which may have passed. */
  public long firstDeadline(Session session, long mailboxId) throws SQLException {
    return dueAfter(session, mailboxId, AWAITING, -1);
  }

  /**
   * Makes those of these changes due that await a callback. The sum keeps it to the primary key.
   */
  public void wake(Session session, long mailboxId, List<Long> seqs, long now) throws SQLException {
    session.updateEach(
        "UPDATE afterword_waiting SET state = %s, due_at = ?, reason = NULL WHERE lane = ? AND seq = ? AND state + 0 = %s"
            .formatted(FIRST, AWAITING),
        seqs.stream().map(seq -> List.of(now, mailboxId, seq)).toList());
  }

  /** Whether a change is parked or dead. */
  boolean holds(Session session, CallbackToken change) throws SQLException {
    String sql =
        "SELECT 1 FROM afterword_waiting {index afterword_waiting_line} WHERE lane = ? AND line = ? AND outbox_id = ? AND captured_at = ? LIMIT 1";
    return session.number(
            dialect.statement(sql),
            change.mailboxId(),
            change.orderGroup(),
            change.outboxId(),
            change.capturedAt())
        == 1;
  }

  /** SQL for whether a mailbox has a change here that holds up its order group. */
  String holdsAny(long mailboxId, boolean strict) {
    return dialect.statement(
        "EXISTS (SELECT 1 FROM afterword_waiting {index afterword_waiting_due} WHERE lane = %s AND %s)",
        mailboxId, states(strict));
  }

  /**
   * The first few changes of each order group that has any. A long order group is skipped over, not
   * scanned.
   */
  public Map<Long, List<Stub>> fronts(
      Session session, long mailboxId, Collection<Long> orderGroups, int depth, boolean strict)
      throws SQLException {
    String sql =
        STUB
            + "FROM afterword_waiting {index afterword_waiting_line} WHERE lane = ? AND line IN %s AND %s ORDER BY lane, line, seq LIMIT ?";
    Map<Long, List<Stub>> fronts = new HashMap<>();
    Collection<Long> remaining = orderGroups;
    while (!remaining.isEmpty()) {
      int limit = remaining.size() * depth + 100;
      List<Stub> stubs =
          session.query(
              dialect.statement(sql, remaining, states(strict)),
              WaitingStore::stub,
              mailboxId,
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
          || (stub.state() != State.DEAD && priority > stub.priority())) {
        int state = stub.state() == State.AWAITING ? AWAITING : FIRST;
        promotions.add(List.of(state, -priority, mailboxId, stub.seq()));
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
    String sql = "UPDATE afterword_waiting SET state = ? WHERE lane = ? AND seq = ?";
    session.updateEach(sql, seqs.stream().map(seq -> List.of(BEHIND, mailboxId, seq)).toList());
  }

  /** A page of the order groups that have changes behind, with their highest priority. */
  public NavigableMap<Long, Integer> groupsWithFollowers(
      Session session, long mailboxId, long afterGroup, int limit) throws SQLException {
    String sql =
        "SELECT line, -MIN(precedence) FROM afterword_waiting {index afterword_waiting_line} WHERE lane = ? AND line > ? AND state = ? GROUP BY line ORDER BY line LIMIT ?";
    return session.map(
        dialect.statement(sql),
        row -> row.getLong(1),
        row -> row.getInt(2),
        mailboxId,
        afterGroup,
        BEHIND,
        limit);
  }

  public void replaceChange(Session session, Parked row, Captured change) throws SQLException {
    String sql = "UPDATE afterword_waiting SET captured = ? WHERE lane = ? AND seq = ?";
    session.update(sql, StoredFormat.write(change), row.mailboxId(), row.seq());
  }

  /** The next rows that may be in the scope, bounded by count and by bytes. */
  public List<Parked> page(Session session, long mailboxId, PendingScope scope, long after)
      throws SQLException {
    List<Long> seqs = new ArrayList<>();
    long bytes = 0;
    String sql =
        "SELECT seq, weight FROM afterword_waiting WHERE lane = ? AND seq > ? AND %s ORDER BY lane, seq LIMIT ?";
    for (StoredSize size :
        session.query(sql.formatted(scope.onWaiting()), StoredSize::read, mailboxId, after, PAGE)) {
      if (bytes < PAGE_BYTES) {
        seqs.add(size.number());
        bytes += size.bytes();
      }
    }
    List<Parked> page = load(session, mailboxId, seqs);
    return page.isEmpty() && !seqs.isEmpty()
        ? page(session, mailboxId, scope, seqs.get(seqs.size() - 1))
        : page;
  }

  /** Empty if only the rows' changes can tell. Those that no job made are counted if live. */
  OptionalLong count(Session session, List<Long> mailboxIds, PendingScope scope)
      throws SQLException {
    Long job = scope.job();
    if (scope.keyHash() != null || (job != null && job != 0)) {
      return OptionalLong.empty();
    }
    String sql = "SELECT COUNT(*) FROM afterword_waiting WHERE lane IN %s AND %s AND %s";
    return OptionalLong.of(
        session.number(
            dialect.statement(sql, mailboxIds, job == null ? "TRUE" : "live", scope.onWaiting())));
  }

  long latestCapture(Session session, MailboxIds mailboxIds) throws SQLException {
    return session.number(
        "SELECT MAX(captured_at) FROM afterword_waiting WHERE lane IN "
            + Session.list(mailboxIds.all()));
  }

  /** For a key that is one number. */
  List<Long> keysBetween(Session session, MailboxIds mailboxIds, long first, long last)
      throws SQLException {
    String sql =
        """
        SELECT row_key FROM afterword_waiting
        WHERE lane BETWEEN ? AND ? AND CAST(NULLIF(row_key, '') AS DECIMAL(19)) BETWEEN ? AND ?
        """;
    return session.numbers(sql, mailboxIds.first(), mailboxIds.last(), first, last);
  }

  /** The oldest parked change below an outbox id, of each of these keys in each order group. */
  List<Pending> oldestOfKeys(
      Session session,
      MailboxIds mailboxIds,
      @Nullable Set<Long> orderGroups,
      Set<Long> keyHashes,
      long below,
      boolean withDead)
      throws SQLException {
    String rest =
        "outbox_id < %s AND %s GROUP BY line, %s".formatted(below, states(withDead), KEY_HASH);
    return ofKeys(session, from(mailboxIds, orderGroups), keyHashes, "MIN(outbox_id)", rest);
  }

  /** The live inserts at these keys above an outbox id. One under an ordering key has a note. */
  List<Pending> inserts(Session session, MailboxIds mailboxIds, Set<Long> keyHashes, long above)
      throws SQLException {
    String rest =
        "live AND outbox_id > "
            + above
            + " AND "
            + StoredFormat.operationIn("captured")
            + " = "
            + dialect.literal(new byte[] {(byte) Codes.of(Operation.INSERT)});
    return ofKeys(session, from(mailboxIds, keyHashes), keyHashes, "outbox_id", rest);
  }

  /**
   * The highest outbox id among each of these rows' live changes here, dead letters included.
   *
   * @param orderGroups the order groups that hold them all; null to read every row of the mailboxes
   */
  Map<String, Long> latestLive(
      Session session, MailboxIds mailboxIds, Set<String> rowKeys, @Nullable Set<Long> orderGroups)
      throws SQLException {
    String sql = "SELECT row_key, MAX(outbox_id) %s AND live AND row_key IN %s GROUP BY row_key";
    return session.map(
        sql.formatted(from(mailboxIds, orderGroups), Session.marks(rowKeys.size())),
        row -> row.getString(1),
        row -> row.getLong(2),
        rowKeys.toArray());
  }

  /** The highest outbox id among each row's changes in these order groups that have begun. */
  public Map<String, Long> latestBegun(
      Session session, MailboxIds mailboxIds, Set<Long> orderGroups) throws SQLException {
    String sql =
        "SELECT row_key, MAX(outbox_id) %s AND %s AND EXISTS (SELECT 1 FROM afterword_step s WHERE s.lane = afterword_waiting.lane AND s.outbox_id = afterword_waiting.outbox_id AND s.kind <> %s) AND revived = 0 GROUP BY row_key";
    return session.map(
        dialect.statement(sql, from(mailboxIds, orderGroups), NOT_DEAD, StepEntry.Kind.LOOKUP),
        row -> row.getString(1),
        row -> row.getLong(2));
  }

  Map<String, Long> oldestOfRows(
      Session session, MailboxIds mailboxIds, Set<String> rowKeys, boolean withDead)
      throws SQLException {
    String sql = "SELECT row_key, MIN(outbox_id) %s AND %s AND row_key IN %s GROUP BY row_key";
    return session.map(
        sql.formatted(from(mailboxIds, null), states(withDead), Session.marks(rowKeys.size())),
        row -> row.getString(1),
        row -> row.getLong(2),
        rowKeys.toArray());
  }

  boolean anyBelow(Session session, MailboxIds mailboxIds, long outboxId, boolean withDead)
      throws SQLException {
    String sql =
        "SELECT 1 FROM afterword_waiting WHERE lane BETWEEN ? AND ? AND outbox_id < ? AND %s LIMIT 1";
    return session.number(
            sql.formatted(states(withDead)), mailboxIds.first(), mailboxIds.last(), outboxId)
        == 1;
  }

  private static String states(boolean withDead) {
    return withDead ? "TRUE" : NOT_DEAD;
  }

  private List<Pending> ofKeys(
      Session session, String from, Set<Long> keyHashes, String id, String rest)
      throws SQLException {
    List<String> hashes =
        keyHashes.stream()
            .map(hash -> dialect.literal(ByteBuffer.allocate(Long.BYTES).putLong(hash).array()))
            .toList();
    String sql = "SELECT %1$s, %2$s, line %3$s AND %2$s IN %4$s AND %5$s";
    return session.query(
        dialect.statement(sql, id, KEY_HASH, from, hashes, rest),
        row ->
            new Pending(
                row.getLong(1), ByteBuffer.wrap(row.getBytes(2)).getLong(), row.getLong(3)));
  }

  /**
   * FROM and WHERE for the rows of these order groups or, if they are null, for every row of the
   * mailboxes.
   */
  private String from(MailboxIds mailboxIds, @Nullable Set<Long> orderGroups) {
    return orderGroups == null
        ? "FROM afterword_waiting WHERE lane IN " + Session.list(mailboxIds.all())
        : dialect.statement(
            "FROM afterword_waiting {index afterword_waiting_line} WHERE lane IN %s AND line IN %s",
            orderGroups.stream().map(mailboxIds::of).collect(toSet()), orderGroups);
  }

  /** Reads a row of {@code SELECT *}. */
  private static Parked parked(ResultSet row) throws SQLException {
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
    State state = Codes.read(State.class, row.getInt(3));
    return new Stub(
        row.getLong(1),
        row.getLong(2),
        state,
        row.getInt(4),
        row.getBoolean(5),
        row.getInt(6),
        row.getLong(7));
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
        StoredFormat.write(change),
        Codes.of(Parked.Revival.NONE));
    return values;
  }
}
