package io.afterword.core.internal.engine;

import io.afterword.core.internal.mailbox.MailboxHandle;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Tells this node's mailboxes of callbacks, which any process may have stored. */
final class CallbackPoller {
  private static final long BUSY_NANOS = Duration.ofMillis(10).toNanos();
  private static final long IDLE_NANOS = Duration.ofMillis(400).toNanos();

  /** The pause is this fraction of the time that it has been quiet. */
  private static final int QUIET_PER_PAUSE = 100;

  private final Stores stores;
  private final List<TriggerRuntime> runtimes;
  private Map<Long, Long> calledBefore = Map.of();
  private long lastFound = System.nanoTime() - IDLE_NANOS * QUIET_PER_PAUSE;

  CallbackPoller(Stores stores, List<TriggerRuntime> runtimes) {
    this.stores = stores;
    this.runtimes = runtimes;
  }

  Duration poll() throws SQLException {
    List<MailboxHandle> handles =
        runtimes.stream()
            .flatMap(runtime -> runtime.mailboxGroup().stream())
            .flatMap(group -> group.handles().stream())
            .toList();
    Map<Long, Long> called =
        handles.isEmpty() ? Map.of() : stores.database().direct(stores.wakes()::oldest);
    for (MailboxHandle handle : handles) {
      Long oldest = called.get(handle.mailboxId());
      if (oldest != null) {
        handle.send(new MailboxHandle.Look());
        // A mailbox with no room leaves its callbacks where they are, and they are no news.
        lastFound =
            oldest.equals(calledBefore.get(handle.mailboxId())) ? lastFound : System.nanoTime();
      }
    }
    calledBefore = called;
    long pause = (System.nanoTime() - lastFound) / QUIET_PER_PAUSE;
    return Duration.ofNanos(Math.min(IDLE_NANOS, Math.max(BUSY_NANOS, pause)));
  }
}
