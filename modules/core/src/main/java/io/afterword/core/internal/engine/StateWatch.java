package io.afterword.core.internal.engine;

import static io.afterword.core.internal.holdup.Holdups.NODE;

import io.afterword.core.internal.delivery.Budgets;
import io.afterword.core.internal.delivery.Dispatcher;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.mailbox.Placement;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.operations.Holdup.Kind;
import java.util.List;

/** Reports the holdups that are states and not events: a stale lease, a pause, an open breaker. */
record StateWatch(
    Holdups holdups,
    Lease lease,
    List<TriggerRuntime> runtimes,
    Placement placement,
    Budgets budgets) {
  /** Asks memory alone, and brings the log up to date. */
  synchronized void look() {
    holdups.set(NODE, Kind.DATABASE, lease.isFresh() ? null : lease.failure());
    holdups.set(NODE, Kind.CLUSTER, lease.isFresh() ? placement.problem().orElse(null) : null);
    if (placement.hasDied()) {
      holdups.set(NODE, Kind.THREAD_DIED, "a fatal error has ended the mailboxes' actor system");
    }
    for (TriggerRuntime runtime : runtimes) {
      String name = runtime.name();
      Dispatcher dispatcher = runtime.dispatcher();
      boolean paused = runtime.isHeld() && runtime.control().filter(Control::paused).isPresent();
      holdups.set(name, Kind.PAUSED, paused ? "an operator has paused it" : null);
      holdups.set(name, Kind.BREAKER_OPEN, runtime.isHeld() ? dispatcher.breakerCause() : null);
      holdups.set(name, Kind.HUNG_CALLS, dispatcher.hangCause());
      holdups.set(name, Kind.STARVED, budgets.shortage(name, dispatcher));
    }
    holdups.log();
  }
}
