package io.afterword.core.internal.store;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Finds the blocks whose runs lie in many rows, and merges each into one pack. */
public record ScatteredRuns(Dialect dialect, long mailboxId) {
  /** How many runs a pack has at most. */
  public static final int BLOCK = PackFormat.BLOCK;

  /** Fewer rows are left as they are, or each late run would have its block written again. */
  private static final int SCATTERED_FROM = 4;

  private static final int ROWS_AT_ONCE = 8 * BLOCK;

  /**
   * What a search has found.
   *
   * @param blocks the first sequence number of each
   * @param reached where the next search begins; 0 if there is no more to search
   */
  public record Found(List<Long> blocks, long reached) {}

  /** Searches some of the blocks that lie wholly between two sequence numbers. */
  public Found find(Session session, long from, long below) throws SQLException {
    long end = PackFormat.block(below);
    long reached = end;
    NavigableMap<Long, Integer> rows = new TreeMap<>();
    for (List<Long> numbers :
        List.of(
            new SingleRunStore(dialect).packable(session, mailboxId, from, end, ROWS_AT_ONCE),
            new PackStore(dialect)
                .numbers(session, mailboxId, from, end, "TRUE", false, ROWS_AT_ONCE))) {
      numbers.forEach(seq -> rows.merge(PackFormat.block(seq), 1, Integer::sum));
      if (numbers.size() == ROWS_AT_ONCE) {
        reached = Math.min(reached, PackFormat.block(numbers.get(ROWS_AT_ONCE - 1)));
      }
    }
    rows.values().removeIf(count -> count < SCATTERED_FROM);
    return new Found(List.copyOf(rows.headMap(reached).keySet()), reached == end ? 0 : reached);
  }

  /** The block's batches must have settled. It takes one transaction. */
  public void merge(Session session, long first) throws SQLException {
    PackStore.Block block = new PackStore.Block(mailboxId, first);
    PackStore packs = new PackStore(dialect);
    List<StoredRun> runs =
        new ArrayList<>(new SingleRunStore(dialect).takePackable(session, block));
    runs.addAll(packs.take(session, block));
    // A redelivery has left a single copy of its run.
    packs.insert(session, List.of(runs.stream().distinct().toList()));
  }
}
