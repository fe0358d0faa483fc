package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.afterword.Operation;
import io.afterword.Row;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.StepLog;
import io.afterword.core.internal.dialect.TableRows;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.limit.Budget;
import io.afterword.core.internal.mapping.RowText;
import io.afterword.core.internal.schema.Column;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.operations.StepEntry;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Reads the values of changes whose image holds the key alone, as many at a time as memory allows.
 */
record Loader(Pipeline<?> pipeline, TableRows rows) {

  void add(Delivery delivery) {
    Consumer<Budget.Claim> start =
        claim -> {
          delivery.claims.values = claim;
          pipeline.jdbc().execute(() -> load(delivery));
        };
    pipeline.accounts.values().claim(delivery.loadedBytes(), start);
  }

  boolean holdsAny() {
    return !pipeline.accounts.values().isIdle();
  }

  private void load(Delivery delivery) {
    if (delivery.owner.isRetiring() || pipeline.isHeldBack(delivery)) {
      delivery.unload(); // It waits at the gate without its values.
      pipeline.offer(List.of(delivery));
      return;
    }
    Runnable next;
    try {
      next = pipeline.stores().database().transaction(session -> read(session, delivery));
    } catch (SQLException e) {
      next = () -> pipeline.blocked(delivery, "its row cannot be read: " + Texts.describe(e));
    } catch (RuntimeException e) {
      next = () -> pipeline.failures.undecodable(delivery, e);
    }
    next.run();
  }

  private Runnable read(Session session, Delivery delivery) throws SQLException {
    Captured change = delivery.change;
    if (delivery.values().load(session, pipeline.stores().values())
        || change.operation() == Operation.DELETE) {
      awaitMissingColumns(session, delivery);
      return () -> pipeline.loaded(delivery);
    }
    String first = delivery.steps.content(StepEntry.Kind.LOOKUP, StepLog.ROW).orElse(null);
    if (!readCurrentRow(session, delivery) && (first == null || !delivery.hasBegun())) {
      return () ->
          pipeline.finish(delivery, RunStatus.SUPERSEDED, "The row is gone, or no longer matches");
    } else if (first != null) {
      return () -> use(delivery, first);
    }
    awaitMissingColumns(session, delivery);
    return () -> keepRow(delivery);
  }

  /** Stores the row as it was first read, so that every call of the change has the same values. */
  private void keepRow(Delivery delivery) {
    String row = RowText.write(requireNonNull(delivery.values().loaded()));
    if (4L * row.length() > pipeline.stores().database().maxStatementBytes()) {
      pipeline.loaded(delivery);
      return;
    }
    StepWriter.Receiver receiver =
        new StepWriter.Receiver(
            stored -> use(delivery, stored),
            error -> pipeline.blocked(delivery, "its row cannot be kept: " + error.getMessage()));
    pipeline.stepWriter.add(delivery, StepEntry.Kind.LOOKUP, StepLog.ROW, row, null, receiver);
  }

  private void use(Delivery delivery, String row) {
    delivery.values().useCurrent(RowText.read(row));
    pipeline.loaded(delivery);
  }

  /** Throws while the table still lacks a column that the hook could not find. */
  private void awaitMissingColumns(Session session, Delivery delivery) throws SQLException {
    Row row = delivery.values().loaded();
    List<Column> captured = pipeline.definition().captured();
    if (row != null && captured.stream().anyMatch(column -> !row.has(column.name()))) {
      rows.fingerprints(session, List.of(delivery.key()), captured, false);
    }
  }

  /** For a change that stands for the row as it is, or that release 0.1 captured by its key. */
  private boolean readCurrentRow(Session session, Delivery delivery) throws SQLException {
    Captured change = delivery.change;
    RowKey key = delivery.key();
    while (true) {
      Optional<Row> row =
          rows.read(session, key, change.isForCurrentRow() ? pipeline.definition().when() : null);
      Ruling place = pipeline.guard().locate(session, delivery);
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
