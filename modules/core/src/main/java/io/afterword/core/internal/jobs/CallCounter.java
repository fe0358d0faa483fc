package io.afterword.core.internal.jobs;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Images;
import io.afterword.core.internal.delivery.Owner;
import io.afterword.core.internal.guard.ResultGuard;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.PendingChanges.Open;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Counts the calls that a replay would make, by the rule that the replay itself goes by. */
public final class CallCounter {
  private final Stores stores;
  private final ResultGuard guard;
  private final Images images;

  public CallCounter(Definition definition, Stores stores) {
    this.stores = stores;
    this.guard = new ResultGuard(definition, List.of(), stores);
    this.images = new Images(definition, stores.layouts(), false);
  }

  /** How many of these replayed changes would reach the handler. */
  public long count(Session session, List<Captured> changes) throws SQLException {
    Owner nobody = Owner.dryRun(returned -> {});
    List<Delivery> candidates = new ArrayList<>();
    for (Captured change : changes) {
      stores.layouts().load(session, change.layout());
      Delivery delivery = new Delivery(nobody, new Open(0, 0, 0, change));
      if (!change.kind().whenFailed() && opens(session, delivery)) {
        candidates.add(delivery);
      }
    }
    return guard.judge(session, candidates, false).stream()
        .filter(ruling -> ruling.standing() == Ruling.Standing.CURRENT)
        .count();
  }

  private boolean opens(Session session, Delivery delivery) throws SQLException {
    try {
      images.open(delivery);
      if (delivery.needsLoading) {
        images.load(session, stores.values(), delivery);
      }
      images.fingerprint(delivery);
      delivery.release();
      return true;
    } catch (IllegalArgumentException undecodable) {
      return false;
    }
  }
}
