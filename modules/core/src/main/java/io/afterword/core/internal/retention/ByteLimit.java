package io.afterword.core.internal.retention;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.StoredSize;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * Finds where the newest items of a numbered series fill a limit in bytes. The database must read
 * an item to measure it, so each is measured once, and remembered as part of a sum.
 */
final class ByteLimit {
  private static final int SUMS = 16;
  private static final int MIN_PAGE = 16;
  private static final int MAX_PAGE = 5000;
  private static final long PAGE_BYTES = 16 << 20;

  private final long limit;
  private final Series series;

  /** Each has the number of its first item. */
  private final Deque<StoredSize> sums = new ArrayDeque<>();

  private long total;
  private long last;
  private long firstKept;
  private int pageSize = MIN_PAGE;

  /** Reads sizes in order, from a number on. */
  @FunctionalInterface
  interface Series {
    List<StoredSize> read(Session session, long from, int count) throws SQLException;
  }

  ByteLimit(long limit, Series series) {
    this.limit = limit;
    this.series = series;
  }

  /** Items with lower numbers are beyond the limit. The newest never is. */
  long firstKept() {
    return firstKept;
  }

  /** Measures some new items, and tells whether there may be more. */
  boolean measure(Session session) throws SQLException {
    int count = pageSize;
    pageSize = MIN_PAGE;
    List<StoredSize> page = series.read(session, last, count);
    if (last != 0 && (page.isEmpty() || page.get(0).number() != last)) {
      // What was measured has been pruned, or the database has gone back.
      sums.clear();
      total = 0;
      last = 0;
      firstKept = 0;
      return true;
    }
    long bytes = 1;
    for (StoredSize item : page) {
      bytes += item.bytes();
      if (item.number() > last) {
        add(item);
      }
    }
    pageSize = (int) Math.max(MIN_PAGE, Math.min(MAX_PAGE, page.size() * PAGE_BYTES / bytes));
    return page.size() == count;
  }

  private void add(StoredSize item) {
    boolean joins = !sums.isEmpty() && sums.getLast().bytes() + item.bytes() <= limit / SUMS;
    StoredSize sum = joins ? sums.removeLast() : new StoredSize(item.number(), 0);
    sums.addLast(new StoredSize(sum.number(), sum.bytes() + item.bytes()));
    total += item.bytes();
    last = item.number();
    while (total > limit && sums.size() > 1) {
      total -= sums.removeFirst().bytes();
      firstKept = sums.getFirst().number();
    }
  }
}
