package io.afterword.core.internal.engine;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.MailboxHandle;
import io.afterword.core.internal.store.OutboxStore;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Micros;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The node's one poll of the outbox: quick while changes come, slower when all is quiet. */
final class Poller {
  private static final long BUSY_NANOS = Duration.ofMillis(1).toNanos();
  private static final long IDLE_NANOS = Duration.ofMillis(80).toNanos();

  /** The pause is this fraction of the time that it has been quiet. */
  private static final int QUIET_PER_PAUSE = 100;

  /** After this much quiet, a cheaper question comes first: whether the outbox has anything. */
  private static final long QUIET_NANOS = Duration.ofSeconds(1).toNanos();

  private static final int PAUSE_PER_POLL = 20;
  private static final int NANOS_PER_HELD = 5000;

  private final Stores stores;
  private final Clock clock;
  private final List<TriggerRuntime> runtimes;
  private long lastFound = System.nanoTime();
  private long lastNotEmpty = lastFound;

  Poller(Stores stores, Clock clock, List<TriggerRuntime> runtimes) {
    this.stores = stores;
    this.clock = clock;
    this.runtimes = runtimes;
  }

  Duration poll() throws SQLException {
    long now = Micros.now(clock);
    long began = System.nanoTime();
    long held = 0;
    boolean empty = isQuietAndEmpty();
    Map<Long, MailboxHandle> hungry = new TreeMap<>();
    for (TriggerRuntime runtime : runtimes) {
      for (MailboxHandle handle :
          runtime.mailboxGroup().map(MailboxGroup::handles).orElse(List.of())) {
        handle.lookIfDue(now);
        held += handle.held();
        if (!empty && handle.isHungry()) {
          hungry.put(handle.mailboxId(), handle);
        }
      }
    }
    List<Long> mailboxIds =
        hungry.isEmpty()
            ? List.of()
            : stores
                .database()
                .direct(session -> stores.outbox().poll(session, List.copyOf(hungry.keySet())));
    long woken =
        mailboxIds.stream()
            .distinct()
            .filter(mailboxId -> requireNonNull(hungry.get(mailboxId)).wakeIfHungry())
            .count();
    if (woken > 0) {
      lastFound = System.nanoTime();
    }
    if (mailboxIds.size() == OutboxStore.POLL_LIMIT) {
      return Duration.ZERO;
    }
    // Each mailbox woken costs commits, so a busier node waits longer and gets larger batches.
    long pause =
        Math.max(
            BUSY_NANOS * Math.max(1, 2 * woken - 1),
            (System.nanoTime() - lastFound) / QUIET_PER_PAUSE);
    // Deleted rows slow a poll until they are purged, and a node with much in hand is in no hurry.
    long rest = Math.min((System.nanoTime() - began) * PAUSE_PER_POLL, held * NANOS_PER_HELD);
    return Duration.ofNanos(Math.min(IDLE_NANOS, Math.max(pause, rest)));
  }

  private boolean isQuietAndEmpty() throws SQLException {
    long now = System.nanoTime();
    if (now - lastFound < QUIET_NANOS || now - lastNotEmpty < QUIET_NANOS) {
      return false;
    }
    boolean empty = stores.database().direct(stores.outbox()::isEmpty);
    lastNotEmpty = empty ? lastNotEmpty : now;
    return empty;
  }
}
