package io.afterword.core.internal.engine;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.mailbox.ChangeSource;
import io.afterword.core.internal.mailbox.MailboxGroup;
import io.afterword.core.internal.mailbox.MailboxHandle;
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

  /** How many mailboxes one poll reports at most. */
  private static final int LIMIT = 64;

  private static final int PAUSE_PER_POLL = 20;
  private static final int NANOS_PER_HELD = 5000;

  private final Database database;
  private final ChangeSource source;
  private final Clock clock;
  private final List<TriggerRuntime> runtimes;
  private long lastFound = System.nanoTime();
  private long lastNotEmpty = lastFound;

  Poller(Database database, ChangeSource source, Clock clock, List<TriggerRuntime> runtimes) {
    this.database = database;
    this.source = source;
    this.clock = clock;
    this.runtimes = runtimes;
  }

  Duration poll() throws SQLException {
    long now = Micros.now(clock);
    long began = System.nanoTime();
    long held = 0;
    boolean empty = isQuietAndEmpty();
    Map<Long, MailboxHandle> caughtUp = new TreeMap<>();
    for (TriggerRuntime runtime : runtimes) {
      for (MailboxHandle handle :
          runtime.mailboxGroup().map(MailboxGroup::handles).orElse(List.of())) {
        handle.lookIfDue(now);
        held += handle.held();
        if (!empty && handle.isCaughtUp()) {
          caughtUp.put(handle.mailboxId(), handle);
        }
      }
    }
    List<Long> mailboxIds =
        caughtUp.isEmpty()
            ? List.of()
            : database.direct(
                session -> source.withWork(session, List.copyOf(caughtUp.keySet()), LIMIT));
    long woken =
        mailboxIds.stream()
            .distinct()
            .filter(mailboxId -> requireNonNull(caughtUp.get(mailboxId)).wakeIfCaughtUp())
            .count();
    if (woken > 0) {
      lastFound = System.nanoTime();
    }
    if (mailboxIds.size() == LIMIT) {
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
    boolean empty = database.direct(source::isEmpty);
    lastNotEmpty = empty ? lastNotEmpty : now;
    return empty;
  }
}
