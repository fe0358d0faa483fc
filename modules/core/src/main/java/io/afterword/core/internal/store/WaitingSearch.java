package io.afterword.core.internal.store;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.model.Codes;
import io.afterword.core.internal.model.Lanes;
import io.afterword.core.internal.model.StoredFormat;
import io.afterword.core.internal.sql.Dialect;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.PendingChanges.Pending;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the waiting table's changes of certain rows or lines, for {@link PendingChanges}. */
final class WaitingSearch {
  private static final int FIRST = Codes.of(Parked.State.FIRST);
  private static final int DEAD = Codes.of(Parked.State.DEAD);

  private final String byLine;

  WaitingSearch(Dialect dialect) {
    this.byLine = dialect.indexed("afterword_waiting", "afterword_waiting_line");
  }

  /** The oldest parked change below an outbox id, of each of these keys in each line. */
  List<Pending> oldestOfKeys(
      Session session,
      Lanes lanes,
      @Nullable Set<Long> lines,
      Set<Long> keyHashes,
      long below,
      boolean withDead)
      throws SQLException {
    return ofKeys(
        session,
        from(lanes, lines),
        keyHashes,
        "MIN(outbox_id)",
        "outbox_id < %s AND state <= %s GROUP BY line, %s"
            .formatted(below, withDead ? DEAD : FIRST, StoredFormat.keyHashIn("captured")));
  }

  /** The live inserts at these keys above an outbox id. One under an ordering key has a note. */
  List<Pending> inserts(Session session, Lanes lanes, Set<Long> keyHashes, long above)
      throws SQLException {
    return ofKeys(
        session,
        from(lanes, keyHashes),
        keyHashes,
        "outbox_id",
        "live AND outbox_id > " + above + " AND " + StoredFormat.isInsertIn("captured"));
  }

  /**
   * The highest outbox id among each of these rows' live changes here, dead letters included.
   *
   * @param lines the lines that hold them all; null to read every row of the lanes
   */
  Map<String, Long> latestLive(
      Session session, Lanes lanes, Set<String> rowKeys, @Nullable Set<Long> lines)
      throws SQLException {
    Map<String, Long> latest = new HashMap<>();
    session.query(
        "SELECT row_key, MAX(outbox_id) %s AND live AND row_key IN %s GROUP BY row_key"
            .formatted(from(lanes, lines), Session.marks(rowKeys.size())),
        row -> latest.put(row.getString(1), row.getLong(2)),
        rowKeys.toArray());
    return latest;
  }

  boolean anyBelow(Session session, Lanes lanes, long outboxId, boolean withDead)
      throws SQLException {
    return session.number(
            "SELECT 1 FROM afterword_waiting WHERE lane BETWEEN ? AND ? AND outbox_id < ? AND state <= ? LIMIT 1",
            lanes.first(),
            lanes.last(),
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
   * FROM and WHERE for the rows of these lines or, if they are null, for every row of the lanes.
   */
  private String from(Lanes lanes, @Nullable Set<Long> lines) {
    return lines == null
        ? "FROM afterword_waiting WHERE lane IN " + Session.list(lanes.all())
        : "FROM %s WHERE lane IN %s AND line IN %s"
            .formatted(
                byLine,
                Session.list(lines.stream().map(lanes::of).collect(toSet())),
                Session.list(lines));
  }
}
