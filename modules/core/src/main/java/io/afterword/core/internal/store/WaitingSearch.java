package io.afterword.core.internal.store;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.change.StoredFormat;
import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.PendingChanges.Pending;
import io.afterword.core.internal.util.Codes;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the waiting table's changes of certain rows or order groups, for {@link PendingChanges}.
 */
final class WaitingSearch {
  private static final int FIRST = Codes.of(Parked.State.FIRST);
  private static final int DEAD = Codes.of(Parked.State.DEAD);

  private final String byGroup;

  WaitingSearch(Dialect dialect) {
    this.byGroup = dialect.indexed("afterword_waiting", "afterword_waiting_line");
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
    return ofKeys(
        session,
        from(mailboxIds, orderGroups),
        keyHashes,
        "MIN(outbox_id)",
        "outbox_id < %s AND state <= %s GROUP BY line, %s"
            .formatted(below, withDead ? DEAD : FIRST, StoredFormat.keyHashIn("captured")));
  }

  /** The live inserts at these keys above an outbox id. One under an ordering key has a note. */
  List<Pending> inserts(Session session, MailboxIds mailboxIds, Set<Long> keyHashes, long above)
      throws SQLException {
    return ofKeys(
        session,
        from(mailboxIds, keyHashes),
        keyHashes,
        "outbox_id",
        "live AND outbox_id > " + above + " AND " + StoredFormat.isInsertIn("captured"));
  }

  /**
   * The highest outbox id among each of these rows' live changes here, dead letters included.
   *
   * @param orderGroups the order groups that hold them all; null to read every row of the mailboxes
   */
  Map<String, Long> latestLive(
      Session session, MailboxIds mailboxIds, Set<String> rowKeys, @Nullable Set<Long> orderGroups)
      throws SQLException {
    Map<String, Long> latest = new HashMap<>();
    session.query(
        "SELECT row_key, MAX(outbox_id) %s AND live AND row_key IN %s GROUP BY row_key"
            .formatted(from(mailboxIds, orderGroups), Session.marks(rowKeys.size())),
        row -> latest.put(row.getString(1), row.getLong(2)),
        rowKeys.toArray());
    return latest;
  }

  boolean anyBelow(Session session, MailboxIds mailboxIds, long outboxId, boolean withDead)
      throws SQLException {
    return session.number(
            "SELECT 1 FROM afterword_waiting WHERE lane BETWEEN ? AND ? AND outbox_id < ? AND state <= ? LIMIT 1",
            mailboxIds.first(),
            mailboxIds.last(),
            outboxId,
            withDead ? DEAD : FIRST)
        == 1;
  }

  private List<Pending> ofKeys(
      Session session, String from, Set<Long> keyHashes, String id, String rest)
      throws SQLException {
    return session.query(
        "SELECT %1$s, %2$s, line %3$s AND %2$s IN %4$s AND %5$s"
            .formatted(
                id,
                StoredFormat.keyHashIn("captured"),
                from,
                keyHashes.stream().map("X'%016x'"::formatted).collect(joining(",", "(", ")")),
                rest),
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
        : "FROM %s WHERE lane IN %s AND line IN %s"
            .formatted(
                byGroup,
                Session.list(orderGroups.stream().map(mailboxIds::of).collect(toSet())),
                Session.list(orderGroups));
  }
}
