package io.afterword.core.internal.store;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.Db;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Filter;
import io.afterword.fixtures.TestDatabase;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Whatever has been packed, merged, pruned and forgotten, the store answers as a plain list would.
 */
class RunStoreTest {
  private static final MailboxIds MAILBOXES = new MailboxIds(7, 2);
  private static final int EACH = 3500;
  private static final List<String> SUMMARIES =
      Arrays.asList(null, null, "", "ok", "Ökay 😀", "Ökay 😁", "é".repeat(900));

  private final Random random = new Random(21);
  private final List<StoredRun> model = new ArrayList<>();
  private Stores stores;

  @ParameterizedTest
  @MethodSource("io.afterword.core.Db#underTest")
  void itAnswersAsAListWould(Db kind) throws SQLException {
    try (TestDatabase db = kind.create()) {
      stores = Stores.of(Database.open(db.dataSource(), 1));
      stores.database().exclusively(stores.migrations()::apply);
      record();
      assertThat(db.number("SELECT COUNT(*) FROM afterword_pack")).isGreaterThan(50);
      compare();

      merge();
      assertThat(db.number("SELECT COUNT(*) FROM afterword_pack WHERE seq < 3072 AND backfill = 0"))
          .isEqualTo(6);
      assertThat(
              db.number(
                  "SELECT COUNT(*) FROM afterword_run WHERE seq < 3072 AND status <> 2 AND LENGTH(summary) < 900"))
          .isZero();
      compare();

      pruneAndForget();
      assertThat(db.runs()).isEqualTo(model.size());
      compare();
    }
  }

  private void record() throws SQLException {
    List<StoredRun> all = new ArrayList<>();
    for (long seq = 1; seq <= EACH; seq++) {
      for (long mailboxId : MAILBOXES.all()) {
        long outboxId = all.size() + 1L;
        // One mailbox has numbers that rise, as most tables' keys do.
        String key =
            mailboxId == MAILBOXES.last()
                ? "" + (seq + random.nextInt(50))
                : random.nextInt(20) == 0 ? "hot" : key();
        StoredRun run =
            new StoredRun(
                mailboxId,
                seq,
                seq / 100,
                key,
                outboxId,
                1_700_000_000_000_000L + outboxId,
                random.nextLong(Long.MAX_VALUE / 2),
                any(List.of(Operation.values())),
                any(List.of(Origin.values())),
                random.nextInt(3),
                any(List.of(RunStatus.values())),
                random.nextInt(3),
                any(SUMMARIES),
                random.nextBoolean() ? null : "[\"total\",\"" + random.nextInt() + "\"]");
        // One in ten ends late.
        all.add(random.nextInt(10) == 0 ? random.nextInt(all.size() + 1) : all.size(), run);
      }
    }
    for (int from = 0; from < all.size(); from = model.size()) {
      List<StoredRun> commit =
          all.subList(
              from,
              Math.min(all.size(), from + 1 + random.nextInt(random.nextBoolean() ? 20 : 300)));
      stores.database().run(session -> stores.runs().record(session, commit));
      model.addAll(commit);
    }
    model.sort(Comparator.comparingLong(StoredRun::seq));
  }

  private void merge() throws SQLException {
    for (long mailboxId : MAILBOXES.all()) {
      ScatteredRuns scattered = new ScatteredRuns(stores.dialect(), mailboxId);
      for (long block :
          stores.database().direct(session -> scattered.find(session, 0, EACH)).blocks()) {
        stores.database().run(session -> scattered.merge(session, block));
      }
    }
  }

  private void pruneAndForget() throws SQLException {
    long mailboxId = MAILBOXES.first();
    List<StoredRun> going =
        chosen(
            mailboxId,
            run -> run.status() != RunStatus.DEAD && run.seq() < 1500 && run.seq() != 1100);
    stores.database().run(session -> stores.runs().prune(session, mailboxId, going));
    model.removeAll(Set.copyOf(going));
    long until = 1_700_000_000_000_000L + EACH * 2 - 500;
    int forgotten;
    do {
      forgotten =
          stores
              .database()
              .transaction(session -> stores.rowRuns(MAILBOXES).forget(session, "hot", until, 40));
    } while (forgotten > 0);
    model.replaceAll(
        run -> run.rowKey().equals("hot") && run.capturedAt() <= until ? run.forgotten() : run);
  }

  private void compare() throws SQLException {
    for (int i = 0; i < 25; i++) {
      stores.database().run(this::compareLists);
      stores.database().run(this::compareRows);
    }
  }

  private void compareLists(Session session) throws SQLException {
    long mailboxId = any(MAILBOXES.all());
    long from = random.nextInt(EACH);
    long below = from + random.nextInt(EACH);
    int limit = any(List.of(1, 30, 5000));
    StoredRun one = any(model);
    Map<Filter, Predicate<StoredRun>> filters = new LinkedHashMap<>();
    filters.put(Filter.all(), run -> true);
    filters.put(Filter.all().key(one.rowKey()), run -> run.rowKey().equals(one.rowKey()));
    filters.put(Filter.all().status(one.status()), run -> run.status() == one.status());
    filters.put(Filter.all().id(Captured.id(one.capturedAt(), one.outboxId())), one::equals);
    filters.put(
        Filter.all().from(Micros.instant(one.capturedAt())),
        run -> run.capturedAt() >= one.capturedAt());
    filters.put(
        Filter.all().to(Micros.instant(one.capturedAt())),
        run -> run.capturedAt() < one.capturedAt());
    filters.put(Filter.all().error("ok"), run -> "ok".equals(run.summary()));
    filters.put(
        Filter.all().errorContaining("öKAY"), run -> String.valueOf(run.summary()).startsWith("Ö"));
    Predicate<StoredRun> inRange = run -> run.seq() >= from && run.seq() < below;
    for (var filter : filters.entrySet()) {
      Selection selection = Selection.of(filter.getKey(), key -> Set.of((String) key.get(0)));
      assertThat(stores.runs().latest(session, selection, mailboxId, from, below, limit))
          .isEqualTo(
              chosen(mailboxId, inRange.and(filter.getValue())).stream()
                  .sorted(Comparator.comparingLong(run -> -run.seq()))
                  .limit(limit)
                  .toList());
    }
    assertThat(stores.runs().prunable(session, mailboxId, from - 1, below, limit))
        .isEqualTo(
            chosen(mailboxId, inRange.and(run -> run.status() != RunStatus.DEAD)).stream()
                .limit(limit)
                .toList());
    Set<Long> seqs = random.longs(20, 1, EACH + 500).boxed().collect(toSet());
    assertThat(stores.runs().statuses(session, mailboxId, seqs))
        .isEqualTo(
            chosen(mailboxId, run -> seqs.contains(run.seq())).stream()
                .collect(toMap(StoredRun::seq, StoredRun::status)));
    assertThat(
            stores.runs().seqsBetween(session, mailboxId, from, below - 1).stream()
                .filter(seq -> seq >= from && seq < below)
                .sorted()
                .toList())
        .isEqualTo(chosen(mailboxId, inRange).stream().map(StoredRun::seq).toList());
  }

  private void compareRows(Session session) throws SQLException {
    Set<String> keys = new HashSet<>(Set.of(any(List.of("hot", "", "absent"))));
    Stream.generate(this::key).limit(any(List.of(1, 7, 300))).forEach(keys::add);
    if (random.nextInt(3) == 0) {
      keys.clear();
      int low = random.nextInt(EACH);
      random.ints(any(List.of(1, 30)), low, low + 40).forEach(key -> keys.add("" + key));
    }
    long above = random.nextBoolean() ? 0 : random.nextInt(2 * EACH);
    List<StoredRun> runs =
        model.stream()
            .filter(run -> keys.contains(run.rowKey()) && run.outboxId() > above)
            .toList();
    RowRuns rows = stores.rowRuns(MAILBOXES);

    assertThat(rows.latestEnded(session, keys, above))
        .isEqualTo(
            runs.stream()
                .filter(run -> run.origin() != Origin.REPLAY && run.status() != RunStatus.EXCLUDED)
                .collect(toMap(StoredRun::rowKey, StoredRun::outboxId, Math::max)));
    assertThat(
            rows.inserts(session, keys, above).values().stream()
                .flatMap(Set::stream)
                .collect(toSet()))
        .isEqualTo(
            runs.stream()
                .filter(run -> run.origin() == Origin.LIVE && run.operation() == Operation.INSERT)
                .map(StoredRun::outboxId)
                .collect(toSet()));
    assertThat(rows.latestDone(session, keys, above))
        .isEqualTo(
            runs.stream()
                .filter(run -> run.origin() != Origin.REPLAY && run.status() == RunStatus.DONE)
                .collect(
                    toMap(
                        StoredRun::rowKey,
                        run ->
                            new RowRuns.Done(
                                run.outboxId(), run.written() == null ? run.outboxId() : 0),
                        RowRuns.Done::orLater)));
  }

  private List<StoredRun> chosen(long mailboxId, Predicate<StoredRun> filter) {
    return model.stream().filter(run -> run.mailboxId() == mailboxId).filter(filter).toList();
  }

  private String key() {
    return any(List.of("", "k", "K", "ü'\\")) + random.nextInt(1000);
  }

  private <T> T any(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }
}
