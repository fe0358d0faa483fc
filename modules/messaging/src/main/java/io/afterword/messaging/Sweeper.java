package io.afterword.messaging;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.store.PendingChanges;
import java.sql.SQLException;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * Removes a queue's old messages that no subscriber needs. The engine reads a large message from
 * its row, and checks a retried dead letter against it, so a row stays while any change names it.
 */
record Sweeper(Schema schema, String queue) {
  private static final int WINDOW = 50_000;
  private static final int CHUNK = 1000;

  /** Returns how many it removed. */
  long sweep(Session session, long sentBy) throws SQLException {
    long removed = 0;
    long after = 0;
    while (!Thread.currentThread().isInterrupted()) {
      // These are committed, so the looks that follow see all of their changes.
      List<Long> old = oldest(session, after, sentBy);
      if (old.isEmpty()) {
        break;
      }
      after = old.get(old.size() - 1);
      NavigableSet<Long> unneeded = new TreeSet<>(old);
      long firstUnread = Long.MAX_VALUE;
      for (Declaration subscriber :
          new Followers(schema, MessageQueue.table(queue)).installed(session)) {
        PendingChanges.KeysInUse used =
            schema.stores().pending(subscriber.mailboxIds()).keysInUse(session, old.get(0), after);
        firstUnread = Math.min(firstUnread, used.from());
        unneeded.removeAll(used.others());
      }
      removed += delete(session, List.copyOf(unneeded.headSet(firstUnread)));
      if (old.size() < WINDOW || firstUnread <= after) {
        break;
      }
    }
    return removed;
  }

  private List<Long> oldest(Session session, long after, long sentBy) throws SQLException {
    return session.numbers(
        "SELECT id FROM (SELECT id, sent_at FROM %s WHERE id > ? ORDER BY id LIMIT %s) m WHERE sent_at <= ? ORDER BY id"
            .formatted(table(), WINDOW),
        after,
        sentBy);
  }

  /** By a join, since an IN list may become a scan that waits for open senders. */
  private long delete(Session session, List<Long> ids) throws SQLException {
    long removed = 0;
    for (int from = 0; from < ids.size(); from += CHUNK) {
      List<Long> chunk = ids.subList(from, Math.min(ids.size(), from + CHUNK));
      schema.dialect().readCommittedOnce(session);
      removed +=
          schema.isMariaDb()
              ? session.update(
                  """
                  DELETE m FROM JSON_TABLE(?, '$[*]' COLUMNS (id BIGINT PATH '$')) x
                  STRAIGHT_JOIN %s m FORCE INDEX (PRIMARY) ON m.id = x.id
                  """
                      .formatted(table()),
                  chunk.toString())
              : session.update("DELETE FROM " + table() + " WHERE id IN " + Session.list(chunk));
    }
    return removed;
  }

  private String table() {
    return schema.quote(MessageQueue.table(queue));
  }
}
