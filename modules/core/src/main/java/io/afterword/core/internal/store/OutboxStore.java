package io.afterword.core.internal.store;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.internal.change.CallbackToken;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeBatch;
import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.change.ChangeKind.Remark;
import io.afterword.core.internal.dialect.Ability;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.PendingChanges.Pending;
import io.afterword.core.internal.util.Codes;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The outbox. Ids are given out before commit, so it is always read from its lowest id. */
public record OutboxStore(Dialect dialect) {

  private static final String COLUMNS =
      "captured_at, operation, origin, remark, layout, key_hash, line, follows, position, priority, depth, job, size";

  /** The start of a query for whole changes. */
  private static final String SELECT =
      "SELECT id, " + COLUMNS + ", old_image, new_image FROM afterword_outbox {index PRIMARY} ";

  private static final String WEIGHT =
      "COALESCE(OCTET_LENGTH(old_image), 0) + COALESCE(OCTET_LENGTH(new_image), 0)";

  /** See {@code Captured#isInsert}. */
  private static final String INSERTS =
      "operation = %s AND origin = %s AND remark IN (%s, %s)"
          .formatted(
              Codes.of(Operation.INSERT),
              Codes.of(Origin.LIVE),
              Codes.of(Remark.NONE),
              Codes.of(Remark.WHEN_FAILED));

  public static void insert(Session session, MailboxIds mailboxIds, List<Captured> changes)
      throws SQLException {
    session.insertInBulk(
        "INSERT INTO afterword_outbox (lane, " + COLUMNS + ", old_image, new_image)",
        changes.stream()
            .map(
                c ->
                    Arrays.<Object>asList(
                        mailboxIds.of(c.orderGroup()),
                        c.capturedAt(),
                        Codes.of(c.operation()),
                        Codes.of(c.origin()),
                        Codes.of(c.kind().remark()),
                        c.layout(),
                        c.keyHash(),
                        c.orderGroup(),
                        c.follows(),
                        c.kind().position(),
                        c.priority(),
                        c.depth(),
                        c.job(),
                        c.size(),
                        c.storedOldImage(),
                        c.newImage()))
            .toList());
  }

  /** Whether no mailbox of any trigger has a change. */
  public boolean isEmpty(Session session) throws SQLException {
    String sql = "SELECT lane FROM afterword_outbox {index PRIMARY} WHERE lane > 0 LIMIT 1";
    return session.number(dialect.statement(sql)) == 0;
  }

  /**
   * Some of these sorted mailboxes that have changes, at a cost that does not grow with a backlog.
   */
  public List<Long> poll(Session session, List<Long> mailboxIds, int limit) throws SQLException {
    StringJoiner ranges = new StringJoiner(" OR ");
    for (int first = 0, last = 0; last < mailboxIds.size(); last++) {
      if (last + 1 == mailboxIds.size() || mailboxIds.get(last + 1) != mailboxIds.get(last) + 1) {
        ranges.add("lane BETWEEN " + mailboxIds.get(first) + " AND " + mailboxIds.get(last));
        first = last + 1;
      }
    }
    String sql =
        "SELECT lane FROM afterword_outbox {index PRIMARY} WHERE lane > 0 AND (%s) ORDER BY lane LIMIT %s";
    return session.numbers(dialect.statement(sql, ranges, limit));
  }

  /**
   * Reads the oldest changes within both limits, and at least one. Images above the average that
   * the limits allow are left for a second query, so that nothing unexpected fills the heap.
   */
  public ChangeBatch read(Session session, long mailboxId, int maxCount, long maxBytes)
      throws SQLException {
    long maxEach = maxBytes / maxCount;
    List<Entry> front = select(session, mailboxId, "id > 0", maxCount, maxEach);
    List<Long> large = new ArrayList<>();
    int count = 0;
    for (long bytes = 0; count < front.size(); count++) {
      Entry entry = front.get(count);
      bytes += entry.bytes();
      if (bytes > maxBytes && count > 0) {
        break;
      }
      if (entry.bytes() > maxEach) {
        large.add(entry.change().outboxId());
      }
    }
    Map<Long, Captured> whole = new HashMap<>();
    if (!large.isEmpty()) {
      select(session, mailboxId, "id IN " + Session.list(large), maxCount, Long.MAX_VALUE)
          .forEach(entry -> whole.put(entry.change().outboxId(), entry.change()));
    }
    List<Captured> changes =
        front.stream()
            .limit(count)
            .map(e -> e.bytes() > maxEach ? whole.get(e.change().outboxId()) : e.change())
            .filter(Objects::nonNull)
            .toList();
    return new ChangeBatch(changes, count < front.size() || count == maxCount);
  }

  /** Removes changes that the journal has. The time spares new rows, should ids have restarted. */
  public void delete(Session session, long mailboxId, List<Long> ids, long latestCapture)
      throws SQLException {
    dialect.deleteByIds(
        session, "afterword_outbox", mailboxId, "id", ids, "t.captured_at <= " + latestCapture);
  }

  /** The same for a large batch. It is quicker, but fails if a writer has a change among these. */
  public void deleteRun(Session session, long mailboxId, List<Long> ids, long latestCapture)
      throws SQLException {
    dialect.deleteRunOfIds(
        session, "afterword_outbox", mailboxId, ids, "t.captured_at <= " + latestCapture);
  }

  /**
   * As {@link #delete}, in one statement that is its own fence and its own commit. The event stands
   * for the guard's proof. False unless it has removed them all.
   */
  public boolean deleteAlone(
      Session session, long mailboxId, long epoch, long event, List<Long> ids, long latestCapture)
      throws SQLException {
    String condition =
        dialect.statement(
            "t.captured_at <= %s AND (SELECT epoch FROM afterword_mailbox WHERE lane = %s {share lock}) = %s AND %s AND ",
            latestCapture, mailboxId, epoch, JournalStore.has(mailboxId, event));
    return ids.size()
        == session.writeIfWritable(
            writable ->
                dialect.deleteAlone(
                    session, "afterword_outbox", mailboxId, ids, condition + writable));
  }

  /** The highest priority in a mailbox; {@link Long#MIN_VALUE} if it is empty. */
  public long highestPriority(Session session, long mailboxId) throws SQLException {
    String sql =
        "SELECT MAX(priority) FROM afterword_outbox {index PRIMARY} WHERE lane = ? HAVING COUNT(*) > 0";
    return session
        .first(dialect.statement(sql), row -> row.getLong(1), mailboxId)
        .orElse(Long.MIN_VALUE);
  }

  /** The oldest change below an id, of each of these keys in each order group. */
  List<Pending> oldestOfKeys(
      Session session, List<Long> mailboxIds, Set<Long> keyHashes, long below) throws SQLException {
    String sql =
        "SELECT MIN(id), key_hash, line FROM afterword_outbox {index PRIMARY} WHERE lane IN %s AND id < ? AND key_hash IN %s GROUP BY key_hash, line";
    return session.query(
        dialect.statement(sql, mailboxIds, keyHashes), OutboxStore::pending, below);
  }

  /** The live inserts at these keys above an id. It reads all of the mailboxes above that id. */
  public List<Pending> inserts(
      Session session, MailboxIds mailboxIds, Set<Long> keyHashes, long above) throws SQLException {
    String sql =
        "SELECT id, key_hash, line FROM afterword_outbox {index "
            + (dialect.can(Ability.RANGES_IN_LISTS) ? "PRIMARY" : "afterword_outbox_id")
            + "} WHERE lane IN %s AND id > ? AND %s AND key_hash IN %s";
    return session.query(
        dialect.statement(sql, mailboxIds.all(), INSERTS, keyHashes), OutboxStore::pending, above);
  }

  /** Whether these few keys have neither a note above one id nor a live insert above another. */
  public boolean isSilentOn(
      Session session,
      MailboxIds mailboxIds,
      Set<Long> keyHashes,
      long notesAbove,
      long insertsAbove)
      throws SQLException {
    String sql =
        "SELECT 1 FROM afterword_outbox {index PRIMARY} WHERE (%s AND id > %s) OR (lane IN %s AND id > %s AND %s AND key_hash IN %s) LIMIT 1";
    return session.number(
            dialect.statement(
                sql,
                NoteStore.ofKeys(keyHashes),
                notesAbove,
                mailboxIds.all(),
                insertsAbove,
                INSERTS,
                keyHashes))
        == 0;
  }

  /** {@link Long#MAX_VALUE} if there is no change. */
  long lowestId(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql =
        "SELECT MIN(id) FROM afterword_outbox {index PRIMARY} WHERE lane IN %s GROUP BY lane";
    return session.numbers(dialect.statement(sql, mailboxIds.all())).stream()
        .reduce(Long.MAX_VALUE, Math::min);
  }

  long count(Session session, List<Long> mailboxIds, PendingScope scope) throws SQLException {
    String sql = "SELECT COUNT(*) FROM afterword_outbox {index PRIMARY} WHERE lane IN %s AND %s";
    return session.number(dialect.statement(sql, mailboxIds, scope.onOutbox()));
  }

  List<Captured> oldest(Session session, long mailboxId, PendingScope scope, int limit)
      throws SQLException {
    String sql = SELECT + "WHERE lane = ? AND %s ORDER BY lane, id LIMIT ?";
    return session.query(
        dialect.statement(sql, scope.onOutbox()), OutboxStore::change, mailboxId, limit);
  }

  public List<Long> idsAfter(
      Session session, long mailboxId, PendingScope scope, long id, int limit) throws SQLException {
    String sql =
        "SELECT id FROM afterword_outbox {index PRIMARY} WHERE lane = ? AND id > ? AND %s ORDER BY lane, id LIMIT ?";
    return session.numbers(dialect.statement(sql, scope.onOutbox()), mailboxId, id, limit);
  }

  boolean holds(Session session, CallbackToken change) throws SQLException {
    String sql = "SELECT 1 FROM afterword_outbox WHERE lane = ? AND id = ? AND captured_at = ?";
    return session.number(sql, change.mailboxId(), change.outboxId(), change.capturedAt()) == 1;
  }

  /** Those of these ids that are here. */
  Set<Long> present(Session session, long mailboxId, List<Long> ids) throws SQLException {
    String sql = "SELECT id FROM afterword_outbox {index PRIMARY} WHERE lane = ? AND id IN %s";
    return Set.copyOf(session.numbers(dialect.statement(sql, ids), mailboxId));
  }

  long latestCapture(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql = "SELECT MAX(captured_at) FROM afterword_outbox {index PRIMARY} WHERE lane IN %s";
    return session.number(dialect.statement(sql, mailboxIds.all()));
  }

  /** {@link Long#MAX_VALUE} if there is no change. */
  long lowestPlace(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql =
        "SELECT COALESCE(MIN(CASE WHEN position > 0 THEN position ELSE id END), %s) FROM afterword_outbox {index PRIMARY} WHERE lane BETWEEN ? AND ?";
    return session.number(
        dialect.statement(sql, Long.MAX_VALUE), mailboxIds.first(), mailboxIds.last());
  }

  /** The lowest outbox id that a recheck refers to, or {@link Long#MAX_VALUE}. */
  long lowestRechecked(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql =
        "SELECT COALESCE(MIN(position), %s) FROM afterword_outbox {index PRIMARY} WHERE lane BETWEEN ? AND ? AND remark = %s";
    String lowest = dialect.statement(sql, Long.MAX_VALUE, Remark.RECHECK);
    return session.number(lowest, mailboxIds.first(), mailboxIds.last());
  }

  /** The lowest key, if it is one number. An image is a JSON array that starts with the key. */
  long lowestKey(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql =
        """
        SELECT COALESCE(MIN(CAST(REGEXP_SUBSTR(%s, '[0-9]+') AS DECIMAL(19))), %s)
        FROM afterword_outbox WHERE lane BETWEEN ? AND ?
        """;
    return session.number(
        sql.formatted(dialect.textStart("new_image", 24), Long.MAX_VALUE),
        mailboxIds.first(),
        mailboxIds.last());
  }

  /** The next changes with an old image, whose row came from this order group or with null any. */
  public List<Captured> withOldImage(
      Session session, long mailboxId, @Nullable Long follows, long after, int limit)
      throws SQLException {
    String sql =
        SELECT
            + "WHERE lane = ? AND id > ? AND %s AND old_image IS NOT NULL ORDER BY lane, id LIMIT ?";
    String from = follows == null ? "TRUE" : "follows = " + follows;
    return session.query(
        dialect.statement(sql, from), OutboxStore::change, mailboxId, after, limit);
  }

  public void dropOldImage(Session session, long mailboxId, long id) throws SQLException {
    session.update(
        "UPDATE afterword_outbox SET old_image = NULL WHERE lane = ? AND id = ?", mailboxId, id);
  }

  /** An id that no change or note is above now. */
  public long end(Session session) throws SQLException {
    return session.number("SELECT " + end());
  }

  /** The same as SQL. */
  String end() {
    Dialect.IdClock clock = dialect.idClock();
    return clock == null ? "(SELECT MAX(id) FROM afterword_outbox)" : clock.latest();
  }

  /** About how many changes there can be between two ids. */
  public long changesBetween(long id, long later) {
    Dialect.IdClock clock = dialect.idClock();
    return (later - id) / (clock == null ? 1 : clock.step());
  }

  private static Pending pending(ResultSet row) throws SQLException {
    return new Pending(row.getLong(1), row.getLong(2), row.getLong(3));
  }

  public boolean hasSentinel(Session session) throws SQLException {
    return session.number("SELECT COUNT(*) FROM afterword_outbox WHERE lane = 0") > 0;
  }

  /** Puts the permanent row back after a TRUNCATE, and with it moves new ids past all old ones. */
  public void restoreSentinel(Session session) throws SQLException {
    session.update(dialect.statement("{upsert} afterword_outbox (lane, id) VALUES (0, {now})"));
  }

  private List<Entry> select(
      Session session, long mailboxId, String condition, int limit, long maxEach)
      throws SQLException {
    String sql =
        dialect.statement(
            """
            SELECT id, %1$s, CASE WHEN %2$s <= %3$s THEN old_image END, CASE WHEN %2$s <= %3$s THEN new_image END, %2$s
            FROM afterword_outbox {index PRIMARY} WHERE lane = ? AND %4$s ORDER BY lane, id LIMIT %5$s
            """,
            COLUMNS, WEIGHT, maxEach, condition, limit);
    return session.query(sql, row -> new Entry(change(row), row.getLong(17)), mailboxId);
  }

  /** Reads a row of {@link #SELECT}. One call of the driver in a loop is quicker to compile. */
  private static Captured change(ResultSet row) throws SQLException {
    long[] n = new long[14];
    for (int i = 0; i < n.length; i++) {
      n[i] = row.getLong(i + 1);
    }
    byte[] oldImage = row.getBytes(15);
    Origin origin = Codes.read(Origin.class, (int) n[3]);
    return new Captured(
        n[0],
        n[1],
        Codes.read(Operation.class, (int) n[2]),
        ChangeKind.of(origin, Codes.read(Remark.class, (int) n[4]), n[9], oldImage),
        n[5],
        n[6],
        n[7],
        n[8],
        (int) n[10],
        (int) n[11],
        n[12],
        n[13],
        oldImage,
        row.getBytes(16));
  }

  private record Entry(Captured change, long bytes) {}
}
