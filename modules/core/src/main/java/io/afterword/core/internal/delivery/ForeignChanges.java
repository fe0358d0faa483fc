package io.afterword.core.internal.delivery;

import io.afterword.Row;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.guard.ChangeFilter;
import io.afterword.core.internal.guard.ChangeFilter.Objection;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Layout;
import io.afterword.core.internal.schema.Resolver;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Looks, just before their call, at changes that were captured under another definition. One that
 * ours does not include waits while an instance has a definition that does, and otherwise ends.
 */
public final class ForeignChanges extends Checkpoint {

  private final ChangeFilter filter;
  private final long ownLayout;

  private volatile boolean anyMet;

  ForeignChanges(Pipeline<?> pipeline) {
    super(pipeline, pipeline::offer, "its when cannot be tested");

    this.filter = new ChangeFilter(definition, stores.dialect());
    this.ownLayout = definition.layout().id();
  }

  /** Whether a change is sure to be called, and is of the same row as those that it follows. */
  public boolean mayReplaceEarlier(Captured change) {
    Layout.Firing firing = foreignFiring(change);
    return !concerns(change)
        && (firing == null || firing.orderBy().isBlank() || definition.orderBy() != null);
  }

  /** Whether any change so far was one of these, so that one not yet read may be too. */
  public boolean anyMet() {
    return anyMet;
  }

  boolean concerns(Captured change) {
    Layout.Firing firing = foreignFiring(change);
    boolean foreign =
        filter.toKind(change).isPresent() || (firing != null && !filter.trusts(change, firing));
    if (foreign) {
      anyMet = true;
    }
    return foreign;
  }

  /** Whether a loaded update was captured while the table lacked a watched column. */
  boolean isUnsure(Delivery delivery) {
    Layout.Firing firing = firing(delivery.change);
    Row row = delivery.values().loaded();
    return delivery.change.isLive()
        && delivery.change.imageBefore() != null
        && firing != null
        && row != null
        && !ChangeFilter.missed(firing, row).isEmpty();
  }

  @Override
  Map<Delivery, Runnable> diversions(Session session, List<Delivery> batch) throws SQLException {
    List<ChangeFilter> others =
        stores.versions().of(session, definition.mailboxIds().trigger()).stream()
            .filter(version -> !version.equals(definition.declaration()))
            .map(version -> Resolver.resolve(version, definition.table(), problem -> {}))
            .map(version -> new ChangeFilter(version, stores.dialect()))
            .toList();
    Map<Delivery, Runnable> withheld = new HashMap<>();
    for (Delivery each : batch) {
      if (each.hasBegun()) {
        // It is finished whatever its values are, unless the handler no longer takes its operation.
        filter
            .toKind(each.change)
            .filter(objection -> !each.isRetried())
            .map(
                objection ->
                    "Its steps are unfinished, as %s; retry to call the handler anyway, or discard"
                        .formatted(objection.reason()))
            .ifPresent(
                error -> withheld.put(each, () -> pipeline.finish(each, RunStatus.DEAD, error)));
        continue;
      }
      Objection objection = objection(session, filter, each).orElse(null);
      if (objection == null) {
        continue;
      }
      String why = "The trigger was not called, as " + objection.reason();
      if (objection.certain() && isWanted(session, others, each)) {
        withheld.put(each, () -> pipeline.blocked(each, "only another instance can handle it"));
      } else if (objection.certain()) {
        // With a ruling, its ending asks for a look at the row as it is now.
        each.ruling =
            objection.missesRow() ? pipeline.guard().judge(session, List.of(each)).get(0) : null;
        withheld.put(each, () -> pipeline.finish(each, RunStatus.EXCLUDED, why));
      } else if (!each.isRetried() && each.attempts() == 0) {
        String error = why + "; retry to call the handler anyway, or discard";
        withheld.put(each, () -> pipeline.finish(each, RunStatus.DEAD, error));
      }
    }
    return withheld;
  }

  private boolean isWanted(Session session, List<ChangeFilter> others, Delivery delivery)
      throws SQLException {
    for (ChangeFilter other : others) {
      if (delivery.change.isLive()
          && objection(session, other, delivery).filter(Objection::certain).isEmpty()) {
        return true;
      }
    }
    return false;
  }

  private Optional<Objection> objection(Session session, ChangeFilter version, Delivery delivery)
      throws SQLException {
    Captured change = delivery.change;
    Optional<Objection> objection = version.toKind(change);
    Layout.Firing firing = firing(change);
    if (objection.isPresent()
        || firing == null
        || (version.trusts(change, firing) && !isUnsure(delivery))) {
      return objection;
    }
    ChangeFilter.Facts facts;
    try {
      ChangeValues values = delivery.values();
      facts =
          new ChangeFilter.Facts(
              change, firing, values.key(), values.asCaptured(), values.beforeAsCaptured());
    } catch (IllegalArgumentException undecodable) {
      return Optional.empty(); // Its call will report it.
    }
    return version.toValues(session, facts);
  }

  private Layout.@Nullable Firing foreignFiring(Captured change) {
    return change.layout() == ownLayout ? null : firing(change);
  }

  private Layout.@Nullable Firing firing(Captured change) {
    return change.layout() == ownLayout
        ? definition.layout().firing()
        : stores.layouts().cached(change.layout()).map(Layout::firing).orElse(null);
  }
}
