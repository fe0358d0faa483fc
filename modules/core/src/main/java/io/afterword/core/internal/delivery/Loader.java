package io.afterword.core.internal.delivery;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.guard.ResultGuard;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.limit.Budget;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;

/**
 * Reads the values of changes whose image holds the key alone, as many at a time as memory allows.
 */
final class Loader {
  private final Pipeline<?> pipeline;
  private final Definition definition;
  private final Stores stores;
  private final Executor jdbc;
  private final ResultGuard guard;
  private final TableRows rows;
  private final Budget.Account memory;

  Loader(
      Pipeline<?> pipeline,
      Definition definition,
      Stores stores,
      Executor jdbc,
      ResultGuard guard,
      Budget.Account memory) {
    this.rows = stores.dialect().rows(definition);
    this.pipeline = pipeline;
    this.definition = definition;
    this.stores = stores;
    this.jdbc = jdbc;
    this.guard = guard;
    this.memory = memory;
  }

  void add(Delivery delivery) {
    memory.claim(
        delivery.loadedBytes(),
        claim -> {
          delivery.claims.values = claim;
          jdbc.execute(() -> load(delivery));
        });
  }

  boolean holdsAny() {
    return !memory.isIdle();
  }

  private void load(Delivery delivery) {
    Runnable next;
    try {
      next =
          delivery.owner.isRetiring() || pipeline.isHeldBack(delivery)
              ? () -> pipeline.unloaded(delivery)
              : stores.database().transaction(session -> read(session, delivery));
    } catch (SQLException e) {
      next = () -> pipeline.blocked(delivery, "its row cannot be read: " + Texts.describe(e));
    } catch (RuntimeException e) {
      next = () -> pipeline.undecodable(delivery, e);
    }
    next.run();
  }

  private Runnable read(Session session, Delivery delivery) throws SQLException {
    Captured change = delivery.change;
    if (delivery.values().load(session, stores.values())
        || change.operation() == Operation.DELETE
        || readCurrentRow(session, delivery)) {
      awaitMissingColumns(session, delivery);
      return () -> pipeline.loaded(delivery);
    }
    return () ->
        pipeline.finish(delivery, RunStatus.SUPERSEDED, "The row is gone, or no longer matches");
  }

  /** Throws while the table still lacks a column that the hook could not find. */
  private void awaitMissingColumns(Session session, Delivery delivery) throws SQLException {
    Row row = delivery.values().loaded();
    if (row != null && definition.captured().stream().anyMatch(column -> !row.has(column.name()))) {
      rows.fingerprints(session, List.of(delivery.key()), definition.captured(), false);
    }
  }

  /** For a change that stands for the row as it is, or that release 0.1 captured by its key. */
  private boolean readCurrentRow(Session session, Delivery delivery) throws SQLException {
    Captured change = delivery.change;
    RowKey key = delivery.key();
    while (true) {
      Optional<Row> row =
          rows.read(session, key, change.isForCurrentRow() ? definition.when() : null);
      Ruling place = guard.locate(session, delivery);
      if (place.standing() == Ruling.Standing.GONE) {
        return false;
      } else if (place.key().equals(key)) {
        delivery.ruling = place;
        delivery.values().useCurrent(row.orElse(null));
        return row.isPresent();
      }
      key = place.key();
    }
  }
}
