package io.afterword.core.internal.engine;

import io.afterword.core.internal.delivery.Budgets;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.internal.mailbox.Placement;
import io.afterword.core.operations.Holdup.Kind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reports the holdups that are states and not events: a stale lease, a pause, an open breaker. */
record StateWatch(
    Holdups holdups,
    Lease lease,
    List<TriggerRuntime> runtimes,
    Placement placement,
    Budgets budgets) {

  /** Asks memory alone, and brings the log up to date. */
  synchronized void look() {
    set(Holdups.NODE, Kind.DATABASE, lease.isFresh() ? null : lease.failure());
    set(Holdups.NODE, Kind.CLUSTER, lease.isFresh() ? placement.problem().orElse(null) : null);
    if (placement.hasDied()) {
      set(Holdups.NODE, Kind.THREAD_DIED, "a fatal error has ended the mailboxes' actor system");
    }
    for (TriggerRuntime runtime : runtimes) {
      set(
          runtime.name(),
          Kind.PAUSED,
          runtime.isHeld() && runtime.isPaused() ? "an operator has paused it" : null);
      set(
          runtime.name(),
          Kind.BREAKER_OPEN,
          runtime.isHeld() ? runtime.dispatcher().breakerCause() : null);
      set(runtime.name(), Kind.HUNG_CALLS, runtime.dispatcher().hangCause());
      set(runtime.name(), Kind.STARVED, budgets.shortage(runtime.name(), runtime.dispatcher()));
    }
    holdups.log();
  }

  private void set(String trigger, Kind kind, @Nullable String cause) {
    Topic topic = new Topic(trigger, kind);
    if (cause == null) {
      holdups.withdraw(topic);
    } else {
      holdups.report(topic, topic, cause);
    }
  }
}
