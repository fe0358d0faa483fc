package io.afterword.core.internal.operations;

import io.afterword.core.AfterwordException;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Codes;
import io.afterword.core.internal.model.Declaration;
import io.afterword.core.internal.model.Micros;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.OpenChanges;
import io.afterword.core.internal.store.OpenChanges.Open;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.RunStore;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Throws pending changes away, wherever they are. A mailbox may hold copies in memory and write
 * them back, so each pass that finds any is followed by a restart of the mailboxes, and another
 * pass.
 */
final class Discarder {
  private static final int CHUNK = 5000;
  private static final Duration RESTART_PATIENCE = Duration.ofMinutes(5);

  private final Desk desk;
  private final Stores stores;
  private final Declaration declaration;

  /** A bit for each outbox id, since a change on the move is found in two places. */
  private final Map<Long, BitSet> discarded = new HashMap<>();

  private long found;

  Discarder(Desk desk, Declaration declaration) {
    this.desk = desk;
    this.stores = desk.stores();
    this.declaration = declaration;
  }

  long count() {
    return discarded.values().stream().mapToLong(BitSet::cardinality).sum();
  }

  /** The scope must not take in new changes, or this might never end. */
  long discardAll(Scope scope) {
    while (pass(scope)) {
      restartMailboxes();
    }
    return count();
  }

  /** Tells whether it found anything. */
  boolean pass(Scope scope) {
    long before = found;
    for (long lane : scope.lanes()) {
      inOutbox(lane, scope);
      desk.inLane(lane, session -> endOpen(session, lane, scope)).forEach(this::note);
      inWaiting(lane, scope);
    }
    return found > before;
  }

  /** Waits until every mailbox has finished its calls and recovered, if an engine runs them. */
  void restartMailboxes() {
    Map<Long, Long> before = epochs();
    desk.signal(declaration, "generation = generation + 1");
    boolean restarted =
        Desk.waitUntil(
            RESTART_PATIENCE,
            () ->
                desk.control(declaration).crew() == null
                    || Collections.disjoint(epochs().entrySet(), before.entrySet()));
    if (!restarted) {
      throw new AfterwordException(
          "The engine of trigger %s is still finishing its calls after %s minutes; repeat the operation"
              .formatted(declaration.name(), RESTART_PATIENCE.toMinutes()));
    }
  }

  /** Ends waiting rows of one lane as discarded. The caller holds the lane. */
  void end(Session session, long lane, List<Parked> parked) throws SQLException {
    if (parked.isEmpty()) {
      return;
    }
    List<Long> seqs = parked.stream().map(Parked::seq).toList();
    Map<Long, RunStatus> ended = stores.runs().statuses(session, lane, seqs);
    session.update(
        "UPDATE afterword_run SET status = ? WHERE lane = ? AND status = ? AND seq IN "
            + Session.list(seqs),
        Codes.of(RunStatus.DISCARDED),
        lane,
        Codes.of(RunStatus.DEAD));
    stores
        .runs()
        .insert(
            session,
            parked.stream()
                .filter(p -> !ended.containsKey(p.seq()))
                .map(p -> run(lane, p.seq(), p.event(), p.rowKey(), p.change(), p.attempts()))
                .toList());
    stores.waiting().delete(session, lane, seqs);
    Map<Long, Integer> lines = new HashMap<>();
    parked.forEach(p -> lines.put(p.change().line(), Integer.MIN_VALUE));
    stores.waiting().promote(session, lane, lines, declaration.has(Declaration.Option.STRICT));
  }

  private void inOutbox(long lane, Scope scope) {
    String sql =
        "SELECT id FROM %s WHERE lane = ? AND id > ? AND %s ORDER BY lane, id LIMIT ?"
            .formatted(new Backlog(stores).outbox(), scope.outbox());
    for (long reached = 0; ; ) {
      long after = reached;
      List<Long> ids = desk.administer(session -> session.numbers(sql, lane, after, CHUNK));
      if (ids.isEmpty()) {
        return;
      }
      desk.transaction(
          session -> {
            stores.outbox().delete(session, lane, ids, Micros.NEVER);
            return true;
          });
      ids.forEach(this::note);
      reached = ids.get(ids.size() - 1);
    }
  }

  private List<Long> endOpen(Session session, long lane, Scope scope) throws SQLException {
    Pictures pictures = new Pictures(stores.layouts(), session);
    List<RunStore.Entry> runs = new ArrayList<>();
    for (Open open : new OpenChanges(stores).in(session, lane, scope.test())) {
      String key = pictures.key(open.change(), open.change().image()).text();
      runs.add(run(lane, open.seq(), open.event(), key, open.change(), 0));
    }
    stores.runs().insert(session, runs);
    return runs.stream().map(run -> run.change().outboxId()).toList();
  }

  private void inWaiting(long lane, Scope scope) {
    for (long reached = 0; ; ) {
      long after = reached;
      List<Parked> page =
          desk.inLane(
              lane,
              session -> {
                List<Parked> rows =
                    new Backlog(stores).parkedAfter(session, lane, scope.waiting(), after);
                end(session, lane, within(scope, rows));
                return rows;
              });
      if (page.isEmpty()) {
        return;
      }
      within(scope, page).forEach(parked -> note(parked.change().outboxId()));
      reached = page.get(page.size() - 1).seq();
    }
  }

  private static List<Parked> within(Scope scope, List<Parked> rows) {
    return rows.stream().filter(parked -> scope.test().test(parked.change())).toList();
  }

  private RunStore.Entry run(
      long lane, long seq, long event, String key, Captured change, int attempts) {
    return new RunStore.Entry(
        lane, seq, event, key, change, desk.now(), RunStatus.DISCARDED, attempts, null, null);
  }

  private void note(long outboxId) {
    found++;
    discarded.computeIfAbsent(outboxId >> 12, block -> new BitSet()).set((int) (outboxId & 0xFFF));
  }

  private Map<Long, Long> epochs() {
    Map<Long, Long> epochs = new HashMap<>();
    desk.read(
        session ->
            session.query(
                "SELECT lane, epoch FROM afterword_mailbox WHERE lane BETWEEN ? AND ?",
                row -> epochs.put(row.getLong(1), row.getLong(2)),
                declaration.lanes().first(),
                declaration.lanes().last()));
    return epochs;
  }
}
