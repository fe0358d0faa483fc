package io.afterword.core.internal.delivery;

import io.afterword.core.internal.delivery.RowGuard.Standing;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Column;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Fingerprint;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.OpenChanges.Open;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Compares changes that arrive out of order with their rows, before any call. Estimates use it too,
 * so they count the calls that a job would make.
 */
public final class Precheck {
  private final Definition definition;
  private final Stores stores;
  private final RowGuard guard;
  private final Images images;
  private final List<Column> inputs;

  public Precheck(Definition definition, Stores stores) {
    this(
        definition,
        stores,
        new RowGuard(definition, stores),
        new Images(definition, stores.layouts()));
  }

  Precheck(Definition definition, Stores stores, RowGuard guard, Images images) {
    this.definition = definition;
    this.stores = stores;
    this.guard = guard;
    this.images = images;
    this.inputs = definition.inputs();
  }

  /** How many of these replayed changes would reach the handler. */
  public long countCalls(Session session, List<Captured> changes) throws SQLException {
    Owner nobody = Owner.rehearsing(returned -> {});
    List<Delivery> remaining = new ArrayList<>();
    for (Captured change : changes) {
      stores.layouts().load(session, change.layout());
      Delivery delivery = new Delivery(nobody, new Open(0, 0, 0, change));
      if (change.remark() != Captured.Remark.WHEN_FAILED && opens(delivery)) {
        remaining.add(delivery);
      }
    }
    long calls = 0;
    while (!remaining.isEmpty()) {
      Map<Delivery, Standing> others = exceptions(session, remaining);
      calls += remaining.size() - others.size();
      remaining = remaining.stream().filter(each -> others.get(each) == Standing.MOVED).toList();
    }
    return calls;
  }

  /** The standing of each of these opened changes that is not current. */
  Map<Delivery, Standing> exceptions(Session session, List<Delivery> deliveries)
      throws SQLException {
    Map<Delivery, Standing> exceptions = compare(session, deliveries, inputs);
    if (inputs.size() == definition.watch().size()) {
      return exceptions;
    }
    // An edit of an unwatched input leaves a result valid, unless a later run has seen that edit.
    List<Delivery> edited =
        deliveries.stream()
            .filter(each -> exceptions.get(each) == Standing.STALE && !each.change.isScanned())
            .toList();
    Map<Delivery, Standing> byWatch = compare(session, edited, definition.watch());
    for (Delivery delivery : edited) {
      if (byWatch.containsKey(delivery)) {
        exceptions.put(delivery, byWatch.get(delivery));
      } else if (hasLaterRun(session, delivery)) {
        exceptions.put(delivery, Standing.OVERTAKEN);
      } else {
        exceptions.remove(delivery);
      }
    }
    return exceptions;
  }

  private Map<Delivery, Standing> compare(
      Session session, List<Delivery> deliveries, List<Column> columns) throws SQLException {
    return guard.check(session, deliveries, columns, each -> expected(each, columns), false);
  }

  /** Null where values are read at the call, or where that call will report them as undecodable. */
  private @Nullable Fingerprint expected(Delivery delivery, List<Column> columns) {
    try {
      return delivery.incomplete || columns.isEmpty()
          ? null
          : Fingerprint.of(images.row(delivery), columns);
    } catch (RuntimeException undecodable) {
      return null;
    }
  }

  private boolean hasLaterRun(Session session, Delivery delivery) throws SQLException {
    long lane = definition.lanes().of(delivery.line());
    return stores.runs().latestDoneOutboxId(session, lane, delivery.key.text())
        > delivery.change.place();
  }

  private boolean opens(Delivery delivery) {
    try {
      images.open(delivery);
      return true;
    } catch (IllegalArgumentException undecodable) {
      return false;
    }
  }
}
