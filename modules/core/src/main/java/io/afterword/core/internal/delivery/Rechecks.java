package io.afterword.core.internal.delivery;

import io.afterword.Origin;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Captured.Remark;
import io.afterword.core.internal.model.Declaration;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.OutboxStore;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Queued behind any successor that the outbox has, a recheck finds out whether there was one. */
record Rechecks(Definition definition, Stores stores, Images images) {
  /** Queues one for each of these superseded changes that is not known to have a successor. */
  void queue(Session session, List<Delivery> stale) throws SQLException {
    List<Delivery> orphans = new ArrayList<>();
    for (Delivery delivery : stale) {
      if (!delivery.hasSuccessor
          && delivery.change.origin() != Origin.REPLAY
          && !successorMayBePruned(session, delivery)) {
        orphans.add(delivery);
      }
    }
    if (!orphans.isEmpty()) {
      long now = session.number("SELECT " + stores.dialect().now());
      OutboxStore.insert(
          session, definition.lanes(), orphans.stream().map(each -> recheck(each, now)).toList());
    }
  }

  /** A recheck that led to no call was never a change, and leaves no run. */
  static boolean isNeedless(Delivery delivery) {
    return delivery.change.remark() == Remark.RECHECK
        && delivery.attempts == 0
        && delivery.status != RunStatus.DEAD;
  }

  /** A dead letter outlives the runs after it, and their calls must not be made a second time. */
  private boolean successorMayBePruned(Session session, Delivery delivery) throws SQLException {
    return delivery.revived
        && Inspector.isOutOfOrder(definition, delivery)
        && !definition.declaration().has(Declaration.Option.REPEATABLE)
        && stores.runs().prunedUntil(session, delivery.owner.lane())
            >= delivery.change.capturedAt();
  }

  private Captured recheck(Delivery delivery, long now) {
    Captured old = delivery.change;
    return new Captured(
        0,
        now,
        old.operation(),
        old.origin(),
        Remark.RECHECK,
        images.currentLayout(),
        old.keyHash(),
        old.line(),
        0,
        old.outboxId(),
        old.priority(),
        delivery.depthOfEffects(),
        old.job(),
        old.size(),
        null,
        delivery.key.image());
  }
}
