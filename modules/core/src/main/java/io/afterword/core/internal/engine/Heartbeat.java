package io.afterword.core.internal.engine;

import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mailbox.Placement;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Control;
import io.afterword.core.operations.Holdup.Kind;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Renews the lease, claims triggers that nobody runs, and passes on the operators' switches. */
record Heartbeat(
    Stores stores,
    Lease lease,
    List<TriggerRuntime> runtimes,
    Placement placement,
    Holdups holdups,
    Set<String> orphans) {
  private static final Duration INTERVAL = Duration.ofMillis(500);

  synchronized Duration beat() throws SQLException {
    long began = System.nanoTime();
    Map<Integer, Control> controls;
    try {
      controls = stores.database().direct(this::renewAndClaim);
    } catch (SQLException e) {
      lease.failed(e);
      throw e;
    }
    for (TriggerRuntime runtime : runtimes) {
      Control control = controls.get(runtime.id());
      if (control != null) {
        runtime.apply(
            control, lease.identity().ownerGroup().equals(control.ownerGroup()), placement);
      }
    }
    lease.renewed(began);
    reportOrphans(new HashMap<>(controls));
    return INTERVAL;
  }

  private Map<Integer, Control> renewAndClaim(Session session) throws SQLException {
    stores.nodes().beat(session, lease.identity().node(), lease.identity().ownerGroup());
    // This is where an idle engine learns that the database lacks one of its commits.
    Map<Integer, Control> controls = stores.triggers().controlsIfWritable(session);
    boolean claimed = false;
    for (TriggerRuntime runtime : runtimes) {
      Control control = controls.get(runtime.id());
      if (control != null && control.ownerGroup() == null) {
        claimed |= stores.triggers().claim(session, runtime.id(), lease.identity().ownerGroup());
      }
    }
    return claimed ? stores.triggers().controls(session) : controls;
  }

  /** Orphans are the triggers that capture changes although no instance runs them. */
  private void reportOrphans(Map<Integer, Control> controls) {
    runtimes.forEach(runtime -> controls.remove(runtime.id()));
    controls.values().removeIf(each -> each.ownerGroup() != null || !each.capturing());
    List<String> now = controls.values().stream().map(Control::name).toList();
    orphans.addAll(now);
    String cause = "its changes pile up; if it was removed or renamed, run: afterword uninstall ";
    orphans.forEach(
        name -> holdups.set(name, Kind.NO_ENGINE, now.contains(name) ? cause + name : null));
    orphans.retainAll(now);
  }
}
