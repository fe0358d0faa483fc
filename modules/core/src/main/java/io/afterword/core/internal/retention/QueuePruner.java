package io.afterword.core.internal.retention;

import io.afterword.core.internal.install.Survey;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.store.QueueStore;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.spi.shared.StoredQueue;
import java.sql.SQLException;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * Removes a queue's old messages that no subscriber needs. The engine reads a large message from
 * its row, and checks a retried dead letter against it, so a row stays while any change names it.
 */
public record QueuePruner(Stores stores, String queue) {
  private static final int WINDOW = 50_000;
  private static final int CHUNK = 1000;

  /** Returns how many it removed. */
  public long prune(Session session, long sentBy) throws SQLException {
    QueueStore store = new QueueStore(stores.database());
    long removed = 0;
    long after = 0;
    while (!Thread.currentThread().isInterrupted()) {
      // These are committed, so the looks that follow see all of their changes.
      List<Long> old = store.sentBy(session, queue, after, WINDOW, sentBy);
      if (old.isEmpty()) {
        break;
      }
      after = old.get(old.size() - 1);
      NavigableSet<Long> unneeded = new TreeSet<>(old);
      long firstUnread = Long.MAX_VALUE;
      for (Declaration subscriber : Survey.of(stores, session).on(StoredQueue.table(queue))) {
        PendingChanges.KeysInUse needed =
            stores.pending(subscriber.mailboxIds()).keysInUse(session, old.get(0), after);
        firstUnread = Math.min(firstUnread, needed.from());
        needed.others().forEach(unneeded::remove);
      }
      List<Long> ids = List.copyOf(unneeded.headSet(firstUnread));
      for (int from = 0; from < ids.size(); from += CHUNK) {
        removed +=
            store.delete(session, queue, ids.subList(from, Math.min(ids.size(), from + CHUNK)));
      }
      if (old.size() < WINDOW || firstUnread <= after) {
        break;
      }
    }
    return removed;
  }
}
