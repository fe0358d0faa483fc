package io.afterword.core.internal.mailbox;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.StepLog;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.StepStore;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.WaitingStore;
import io.afterword.core.operations.StepEntry;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Ends one mailbox's waits for callbacks. All of it runs in that mailbox's exchanges, which come
 * one at a time. So a callback is either seen when its change is parked, or noticed after that.
 */
record Wakeups(Stores stores) {
  private static final int AT_ONCE = 2000;

  /** For changes that have just been parked, and whose callback may have come before. */
  void afterParking(Session session, long mailboxId, List<Delivery> parked, long now)
      throws SQLException {
    List<Delivery> awaiting = parked.stream().filter(each -> each.awaited() != null).toList();
    if (!awaiting.isEmpty()) {
      List<Long> ids = awaiting.stream().map(each -> each.change().outboxId()).toList();
      Set<Map.Entry<Long, String>> come = stores.steps().callbacks(session, mailboxId, ids);
      List<Long> seqs =
          awaiting.stream()
              .filter(
                  each ->
                      come.contains(
                          Map.entry(each.change().outboxId(), requireNonNull(each.awaited()))))
              .map(Delivery::seq)
              .toList();
      stores.waiting().wake(session, mailboxId, seqs, now);
    }
  }

  /**
   * Makes changes due whose callback has come or whose time is up.
   *
   * @return when to do this again, unless a callback comes before
   */
  long wakeDue(Session session, long mailboxId, long now) throws SQLException {
    WaitingStore waiting = stores.waiting();
    List<Long> answered = stores.wakes().take(session, mailboxId, AT_ONCE);
    waiting.wake(session, mailboxId, answered, now);
    long deadline = waiting.firstDeadline(session, mailboxId);
    if (deadline <= now) {
      waiting.wake(session, mailboxId, waiting.overdue(session, mailboxId, now, AT_ONCE), now);
      deadline = waiting.firstDeadline(session, mailboxId);
    }
    return deadline;
  }

  /**
   * The step logs of changes that are about to be called. A time-out is stored before the handler
   * learns of it, so that a later attempt takes the same course.
   */
  Map<Long, StepLog> resume(Session session, long mailboxId, Map<Long, Captured> bySeq, long now)
      throws SQLException {
    List<Long> ids = bySeq.values().stream().map(Captured::outboxId).toList();
    Map<Long, StepLog> logs = new HashMap<>(stores.steps().logs(session, mailboxId, ids));
    List<StepStore.Addition> timeouts = new ArrayList<>();
    bySeq.forEach(
        (seq, change) -> {
          long id = change.outboxId();
          StepLog log = logs.getOrDefault(id, StepLog.EMPTY);
          for (String name : log.overdue(now)) {
            StepEntry entry = log.next(StepEntry.Kind.TIMEOUT, name, "", now);
            timeouts.add(
                new StepStore.Addition(
                    new StepStore.Address(mailboxId, id, seq, change.capturedAt()), entry));
            log = log.with(entry);
            logs.put(id, log);
          }
        });
    stores.steps().insert(session, timeouts);
    return logs;
  }
}
