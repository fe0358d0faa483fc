package io.afterword.core.internal.store;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.afterword.core.internal.dialect.Dialect;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Runs that are stored many to a row. A block's packs may be merged at any moment, so whoever wants
 * them all reads the block in one statement.
 */
record PackStore(Dialect dialect) {
  /** Up to this many keys, the database tests the filters. For more, they are fetched. */
  private static final int FEW_KEYS = 8;

  private static final int BLOCKS_AT_ONCE = 100;
  private static final String FROM = " FROM afterword_pack {index PRIMARY} WHERE lane = ? AND ";

  /** The sequence numbers of one mailbox from {@code first} on. */
  record Block(long mailboxId, long first) {
    static Block of(StoredRun run) {
      return new Block(run.mailboxId(), PackFormat.block(run.seq()));
    }

    long last() {
      return first + PackFormat.BLOCK - 1;
    }
  }

  /** SQL for whether a run is in a pack. */
  static String has(long mailboxId, long seq) {
    return "EXISTS (SELECT 1 FROM afterword_pack WHERE lane = "
        + mailboxId
        + " AND seq BETWEEN "
        + PackFormat.block(seq)
        + " AND "
        + seq
        + " AND POSITION('"
        + PackFormat.member(seq)
        + "' IN members) > 0)";
  }

  /** Each list becomes a pack, numbered after its lowest run. A backfill's runs get their own. */
  void insert(Session session, Collection<List<StoredRun>> packs) throws SQLException {
    session.insert(
        "INSERT INTO afterword_pack (lane, seq, runs, first_outbox_id, last_outbox_id, backfill, lowest_key, highest_key, slack, members, key_hashes, content)",
        packs.stream()
            .flatMap(
                runs -> runs.stream().collect(groupingBy(StoredRun::backfill)).values().stream())
            .map(PackStore::row)
            .toList());
  }

  /** The packed numbers of the blocks that have any of these. */
  Set<Long> seqsNear(Session session, long mailboxId, Collection<Long> seqs) throws SQLException {
    NavigableSet<Long> blocks = new TreeSet<>();
    seqs.forEach(seq -> blocks.add(PackFormat.block(seq)));
    Set<Long> packed = new HashSet<>();
    ofBlocks(
        session,
        "members",
        mailboxId,
        List.copyOf(blocks),
        "TRUE",
        row -> packed.addAll(PackFormat.seqs(row.getLong(1), row.getString(2)).boxed().toList()));
    return packed;
  }

  /** The numbers of a mailbox's first or last packs in a range that pass a condition. */
  List<Long> numbers(
      Session session,
      long mailboxId,
      long from,
      long below,
      String condition,
      boolean latestFirst,
      int limit)
      throws SQLException {
    String sql =
        "SELECT seq" + FROM + "seq >= ? AND seq < ? AND %1$s ORDER BY lane %2$s, seq %2$s LIMIT ?";
    return session.numbers(
        dialect.statement(sql, condition, latestFirst ? "DESC" : "ASC"),
        mailboxId,
        from,
        below,
        limit);
  }

  /** The runs of those of a block's packs that pass a condition, in no order. */
  List<StoredRun> read(Session session, Block block, String condition) throws SQLException {
    String sql = "SELECT seq, members, content" + FROM + "seq BETWEEN %s AND %s AND %s";
    List<StoredRun> runs = new ArrayList<>();
    session.query(
        dialect.statement(sql, block.first(), block.last(), condition),
        row -> runs.addAll(runs(block.mailboxId(), row)),
        block.mailboxId());
    return runs;
  }

  /** The blocks that may have runs of these rows, in packs that pass the search's condition. */
  List<Block> mayHave(
      Session session, MailboxIds mailboxIds, Set<String> rowKeys, RowRuns.Search search)
      throws SQLException {
    boolean few = rowKeys.size() <= FEW_KEYS;
    String condition = search.onPacks() + " AND " + KeyRange.of(rowKeys).overlap();
    String sql =
        "SELECT lane, seq FROM afterword_pack {index "
            + (search.above() > 0 ? "afterword_pack_latest" : "PRIMARY")
            + "} WHERE lane IN %s AND %s AND %s";
    Map<Long, NavigableSet<Long>> candidates = new TreeMap<>();
    session.query(
        dialect.statement(
            sql, mailboxIds.all(), condition, few ? KeyFilter.condition(rowKeys) : "TRUE"),
        row ->
            candidates
                .computeIfAbsent(row.getLong(1), id -> new TreeSet<>())
                .add(PackFormat.block(row.getLong(2))));
    Predicate<String> test = few || candidates.isEmpty() ? null : KeyFilter.test(rowKeys);
    List<Block> found = new ArrayList<>();
    for (Map.Entry<Long, NavigableSet<Long>> mailbox : candidates.entrySet()) {
      Set<Long> blocks = mailbox.getValue();
      if (test != null) {
        List<Long> tested = List.copyOf(blocks);
        blocks.clear();
        ofBlocks(
            session,
            "key_hashes",
            mailbox.getKey(),
            tested,
            condition,
            row -> test.test(row.getString(2)) && blocks.add(PackFormat.block(row.getLong(1))));
      }
      blocks.forEach(first -> found.add(new Block(mailbox.getKey(), first)));
    }
    return found;
  }

  /** Takes a block's packs out of the table. The caller puts back what is to stay. */
  List<StoredRun> take(Session session, Block block) throws SQLException {
    return take(session, block, numbers(session, block));
  }

  /** Removes these runs, wherever in the block they are packed. */
  void remove(Session session, Block block, Set<Long> seqs) throws SQLException {
    List<Long> numbers = numbers(session, block);
    if (numbers.isEmpty()) {
      return;
    }
    List<Long> whole = new ArrayList<>();
    List<Long> partly = new ArrayList<>();
    session.query(
        dialect.statement("SELECT seq, members" + FROM + "seq IN %s FOR UPDATE", numbers),
        row -> {
          long pack = row.getLong(1);
          String members = row.getString(2);
          long going = PackFormat.seqs(pack, members).filter(seqs::contains).count();
          return going > 0 && (2 * going == members.length() ? whole : partly).add(pack);
        },
        block.mailboxId());
    delete(session, block, whole);
    insert(
        session,
        List.of(
            take(session, block, partly).stream()
                .filter(run -> !seqs.contains(run.seq()))
                .toList()));
  }

  /** {@link Long#MAX_VALUE} if there is no pack. */
  long lowestOutboxId(Session session, MailboxIds mailboxIds) throws SQLException {
    String sql =
        "SELECT COALESCE(MIN(first_outbox_id), %s) FROM afterword_pack WHERE lane BETWEEN ? AND ?";
    return session.number(sql.formatted(Long.MAX_VALUE), mailboxIds.first(), mailboxIds.last());
  }

  /** They are locked by number, since a range would meet the packs of open write-backs. */
  private List<StoredRun> take(Session session, Block block, List<Long> numbers)
      throws SQLException {
    if (numbers.isEmpty()) {
      return List.of();
    }
    List<Long> locked = new ArrayList<>();
    List<StoredRun> runs = new ArrayList<>();
    session.query(
        dialect.statement("SELECT seq, members, content" + FROM + "seq IN %s FOR UPDATE", numbers),
        row -> locked.add(row.getLong(1)) && runs.addAll(runs(block.mailboxId(), row)),
        block.mailboxId());
    delete(session, block, locked);
    return runs;
  }

  private void delete(Session session, Block block, List<Long> numbers) throws SQLException {
    if (!numbers.isEmpty()) {
      dialect.deleteByIds(session, "afterword_pack", block.mailboxId(), "seq", numbers, "TRUE");
    }
  }

  private List<Long> numbers(Session session, Block block) throws SQLException {
    return numbers(
        session,
        block.mailboxId(),
        block.first(),
        block.last() + 1,
        "TRUE",
        false,
        PackFormat.BLOCK);
  }

  /** Shows the reader the number and one column of these sorted blocks' packs. */
  private void ofBlocks(
      Session session,
      String column,
      long mailboxId,
      List<Long> blocks,
      String condition,
      Session.Reader<Boolean> reader)
      throws SQLException {
    for (int from = 0; from < blocks.size(); from += BLOCKS_AT_ONCE) {
      String ranges =
          blocks.subList(from, Math.min(blocks.size(), from + BLOCKS_AT_ONCE)).stream()
              .map(first -> "seq BETWEEN " + first + " AND " + (first + PackFormat.BLOCK - 1))
              .collect(joining(" OR "));
      session.query(
          dialect.statement("SELECT seq, %s" + FROM + "(%s) AND %s", column, ranges, condition),
          reader,
          mailboxId);
    }
  }

  private static List<StoredRun> runs(long mailboxId, ResultSet row) throws SQLException {
    return PackFormat.read(mailboxId, row.getLong(1), row.getString(2), row.getBytes(3));
  }

  private static List<Object> row(List<StoredRun> given) {
    List<StoredRun> runs = new ArrayList<>(given);
    runs.sort(Comparator.comparingLong(StoredRun::seq));
    LongSummaryStatistics ids = new LongSummaryStatistics();
    runs.forEach(run -> ids.accept(run.outboxId()));
    KeyFilter filter = KeyFilter.of(runs);
    KeyRange keys =
        KeyRange.of(runs.stream().map(StoredRun::rowKey).filter(key -> !key.isEmpty()).toList());
    return List.of(
        runs.get(0).mailboxId(),
        runs.get(0).seq(),
        runs.size(),
        ids.getMin(),
        ids.getMax(),
        runs.get(0).backfill(),
        keys.lowest(),
        keys.highest(),
        filter.slack(),
        PackFormat.members(runs),
        filter.hashes(),
        PackFormat.write(runs));
  }
}
