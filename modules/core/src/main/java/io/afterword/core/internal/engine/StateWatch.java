package io.afterword.core.internal.engine;

import io.afterword.core.internal.akka.Placement;
import io.afterword.core.internal.delivery.Budgets;
import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.operations.Holdup.Kind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reports the holdups that are states and not events: a stale lease, a pause, an open breaker. */
record StateWatch(
    Holdups holdups, Lease lease, List<Station> stations, Placement placement, Budgets budgets) {

  /** Asks memory alone, and brings the log up to date. */
  synchronized void look() {
    set(Holdups.NODE, Kind.DATABASE, lease.isFresh() ? null : lease.failure());
    set(Holdups.NODE, Kind.CLUSTER, lease.isFresh() ? placement.problem().orElse(null) : null);
    if (placement.hasDied()) {
      set(Holdups.NODE, Kind.THREAD_DIED, "a fatal error has ended the mailboxes' actor system");
    }
    for (Station station : stations) {
      set(
          station.name(),
          Kind.PAUSED,
          station.isHeld() && station.isPaused() ? "an operator has paused it" : null);
      set(
          station.name(),
          Kind.BREAKER_OPEN,
          station.isHeld() ? station.dispatcher().breakerCause() : null);
      set(station.name(), Kind.HUNG_CALLS, station.dispatcher().hangCause());
      set(station.name(), Kind.STARVED, budgets.shortage(station.name(), station.dispatcher()));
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
