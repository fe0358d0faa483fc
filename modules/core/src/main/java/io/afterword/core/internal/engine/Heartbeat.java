package io.afterword.core.internal.engine;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mailbox.Placement;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.TriggerStore.Control;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Renews the lease, claims triggers that nobody runs, and passes on the operators' switches. */
record Heartbeat(
    Stores stores,
    Lease lease,
    List<TriggerRuntime> runtimes,
    Placement placement,
    OrphanWatch orphans) {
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
    orphans.look(controls.values());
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
}
