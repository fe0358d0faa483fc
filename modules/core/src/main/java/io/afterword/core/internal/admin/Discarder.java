package io.afterword.core.internal.admin;

import io.afterword.core.AfterwordException;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.store.PendingChanges.Open;
import io.afterword.core.internal.store.PendingScope;
import io.afterword.core.internal.store.StoredRun;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Signal;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;
import java.time.Clock;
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
final class Discarder implements PendingChanges.Editor {
  private static final int CHUNK = 5000;
  private static final Duration RESTART_PATIENCE = Duration.ofMinutes(5);

  private final Stores stores;
  private final Sessions sessions;
  private final InstalledTrigger trigger;
  private final Clock clock;

  /** A bit for each outbox id, since a change on the move is found in two places. */
  private final Map<Long, BitSet> discarded = new HashMap<>();

  private long found;

  Discarder(InstalledTrigger trigger, Clock clock) {
    this.stores = trigger.stores();
    this.sessions = trigger.sessions();
    this.trigger = trigger;
    this.clock = clock;
  }

  long count() {
    return discarded.values().stream().mapToLong(BitSet::cardinality).sum();
  }

  /** The scope must not take in new changes, or this might never end. */
  long discardAll(PendingScope scope) {
    while (pass(scope)) {
      restartMailboxes();
    }
    return count();
  }

  /** Tells whether it found anything. */
  boolean pass(PendingScope scope) {
    long before = found;
    trigger.pending().edit(scope, this);
    return found > before;
  }

  /** Waits until every mailbox has finished its calls and recovered, if an engine runs them. */
  void restartMailboxes() {
    Map<Long, Long> before = epochs();
    trigger.signal(Signal.RESTART);
    boolean restarted =
        Polling.until(
            RESTART_PATIENCE,
            () ->
                sessions.read(trigger::control).ownerGroup() == null
                    || Collections.disjoint(epochs().entrySet(), before.entrySet()));
    if (!restarted) {
      throw new AfterwordException(
          "The engine of trigger %s is still finishing its calls after %s minutes; repeat the operation"
              .formatted(trigger.name(), RESTART_PATIENCE.toMinutes()));
    }
  }

  /** Ends waiting rows of one mailbox as discarded. The caller holds the mailbox. */
  void end(Session session, long mailboxId, List<Parked> parked) throws SQLException {
    if (parked.isEmpty()) {
      return;
    }
    List<Long> seqs = parked.stream().map(Parked::seq).toList();
    Map<Long, RunStatus> ended = stores.runs().statuses(session, mailboxId, seqs);
    stores.deadLetters().discard(session, mailboxId, seqs);
    List<StoredRun> runs =
        parked.stream()
            .filter(p -> !ended.containsKey(p.seq()))
            .map(p -> run(mailboxId, p.seq(), p.event(), p.rowKey(), p.change(), p.attempts()))
            .toList();
    stores.runs().insert(session, runs);
    stores.waiting().delete(session, mailboxId, seqs);
    stores
        .steps()
        .shorten(session, mailboxId, parked.stream().map(p -> p.change().outboxId()).toList());
    Map<Long, Integer> orderGroups = new HashMap<>();
    parked.forEach(p -> orderGroups.put(p.change().orderGroup(), Integer.MIN_VALUE));
    stores.waiting().promote(session, mailboxId, orderGroups, trigger.isStrict());
  }

  @Override
  public void inOutbox(long mailboxId, PendingScope scope) {
    for (long reached = 0; ; ) {
      long after = reached;
      List<Long> ids =
          sessions.administer(
              session -> stores.outbox().idsAfter(session, mailboxId, scope, after, CHUNK));
      if (ids.isEmpty()) {
        return;
      }
      sessions.write(
          session -> {
            stores.outbox().delete(session, mailboxId, ids, Micros.NEVER);
            stores.steps().delete(session, mailboxId, ids);
          });
      ids.forEach(this::note);
      reached = ids.get(ids.size() - 1);
    }
  }

  @Override
  public void inJournal(long mailboxId, PendingScope scope) {
    sessions
        .inMailbox(mailboxId, session -> endOpen(session, mailboxId, scope))
        .forEach(this::note);
  }

  private List<Long> endOpen(Session session, long mailboxId, PendingScope scope)
      throws SQLException {
    List<StoredRun> runs = new ArrayList<>();
    for (Open open : trigger.pending().openIn(session, mailboxId, scope::includes)) {
      String key = stores.layouts().key(session, open.change(), open.change().image()).text();
      runs.add(run(mailboxId, open.seq(), open.event(), key, open.change(), 0));
    }
    stores.runs().insert(session, runs);
    List<Long> ids = runs.stream().map(StoredRun::outboxId).toList();
    stores.steps().shorten(session, mailboxId, ids);
    return ids;
  }

  @Override
  public void inWaiting(long mailboxId, PendingScope scope) {
    for (long reached = 0; ; ) {
      long after = reached;
      List<Parked> page =
          sessions.inMailbox(
              mailboxId,
              session -> {
                List<Parked> rows = stores.waiting().page(session, mailboxId, scope, after);
                end(session, mailboxId, within(scope, rows));
                return rows;
              });
      if (page.isEmpty()) {
        return;
      }
      within(scope, page).forEach(parked -> note(parked.change().outboxId()));
      reached = page.get(page.size() - 1).seq();
    }
  }

  private static List<Parked> within(PendingScope scope, List<Parked> rows) {
    return rows.stream().filter(parked -> scope.includes(parked.change())).toList();
  }

  private StoredRun run(
      long mailboxId, long seq, long event, String key, Captured change, int attempts) {
    long now = Micros.now(clock);
    return StoredRun.of(
        mailboxId, seq, event, key, change, now, RunStatus.DISCARDED, attempts, null, null);
  }

  private void note(long outboxId) {
    found++;
    discarded.computeIfAbsent(outboxId >> 12, block -> new BitSet()).set((int) (outboxId & 0xFFF));
  }

  private Map<Long, Long> epochs() {
    return sessions.read(session -> stores.mailboxes().epochs(session, trigger.mailboxIds()));
  }
}
