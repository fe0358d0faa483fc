package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Goes through a mailbox's chosen runs in order, holding a page and a block at a time. Single runs
 * are read before packs: that is the way they move, so none is missed.
 */
record RunWalk(Dialect dialect, long mailboxId, Selection selection, boolean latestFirst) {
  private static final int MAX_PAGE = 2000;
  private static final int PACKS_LISTED = 64;

  /** The first runs in a range of sequence numbers that pass a further test. */
  List<StoredRun> first(
      Session session, long from, long below, int limit, Predicate<StoredRun> test)
      throws SQLException {
    List<StoredRun> runs = new ArrayList<>();
    visit(
        session,
        from,
        below,
        Math.min(limit, MAX_PAGE),
        run -> !(test.test(run) && runs.add(run) && runs.size() == limit));
    return runs;
  }

  void forEach(Session session, long from, long below, Consumer<StoredRun> action)
      throws SQLException {
    visit(
        session,
        from,
        below,
        MAX_PAGE,
        run -> {
          action.accept(run);
          return true;
        });
  }

  /** The visitor returns whether it wants more. */
  private void visit(
      Session session, long from, long below, int firstPage, Predicate<StoredRun> visitor)
      throws SQLException {
    long low = from;
    long high = below;
    for (int size = firstPage; low < high; size = MAX_PAGE) {
      List<StoredRun> page =
          new SingleRunStore(dialect)
              .page(session, selection, mailboxId, low, high, latestFirst, size);
      if (page.size() < size) {
        withPacked(session, page, low, high, visitor);
        return;
      }
      long edge = page.get(size - 1).seq() + (latestFirst ? 0 : 1);
      if (!withPacked(
          session, page, latestFirst ? edge : low, latestFirst ? high : edge, visitor)) {
        return;
      }
      low = latestFirst ? low : edge;
      high = latestFirst ? edge : high;
    }
  }

  /** Visits all that a range has, given its single runs. */
  private boolean withPacked(
      Session session, List<StoredRun> singles, long from, long below, Predicate<StoredRun> visitor)
      throws SQLException {
    PackStore packs = new PackStore(dialect);
    String condition = selection.onPacks();
    Predicate<StoredRun> chosen = selection.test();
    NavigableMap<Long, StoredRun> found =
        new TreeMap<>(
            latestFirst ? Comparator.<Long>reverseOrder() : Comparator.<Long>naturalOrder());
    singles.forEach(run -> found.put(run.seq(), run));
    long low = PackFormat.block(from);
    long high = below;
    List<Long> numbers;
    do {
      numbers = packs.numbers(session, mailboxId, low, high, condition, latestFirst, PACKS_LISTED);
      for (long first : numbers.stream().map(PackFormat::block).distinct().toList()) {
        PackStore.Block block = new PackStore.Block(mailboxId, first);
        for (StoredRun run : packs.read(session, block, condition)) {
          if (run.seq() >= from && run.seq() < below && chosen.test(run)) {
            found.put(run.seq(), run);
          }
        }
        if (!hand(found.headMap(latestFirst ? first : block.last(), true), visitor)) {
          return false;
        }
        low = latestFirst ? low : block.last() + 1;
        high = latestFirst ? first : high;
      }
    } while (numbers.size() == PACKS_LISTED);
    return hand(found, visitor);
  }

  private static boolean hand(Map<Long, StoredRun> runs, Predicate<StoredRun> visitor) {
    boolean wantsMore = runs.values().stream().allMatch(visitor);
    runs.clear();
    return wantsMore;
  }
}
