package io.afterword.core.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.afterword.core.internal.delivery.RowGuard.Standing;
import io.afterword.core.internal.model.Column;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Fingerprint;
import io.afterword.core.internal.model.Result;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.RunStore;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Locks the rows that a write-back is to change, and tells whether each result still applies. */
final class RowLocks {
  /** A run's time is taken before its commit, by up to about this much. */
  private static final long COMMIT_MICROS = 1_000_000;

  private final RunStore runs;
  private final Definition definition;
  private final boolean marksDeadLetters;
  private final RowGuard guard;
  private final List<Column> inputs;
  private final List<Column> inputsAndResults;

  RowLocks(Binding<?> binding, RowGuard guard, RunStore runs) {
    this.runs = runs;
    this.definition = binding.definition();
    this.marksDeadLetters = binding.trigger().onDeadLetter().isPresent();
    this.guard = guard;
    this.inputs = definition.inputs();
    this.inputsAndResults = Stream.concat(inputs.stream(), definition.writes().stream()).toList();
  }

  /** Whether the change's effects depend on its row. A live transaction's do not. */
  boolean concerns(Delivery delivery) {
    return delivery.update() != null
        || (delivery.work != null && Inspector.isOutOfOrder(definition, delivery));
  }

  /** The standing of each of these changes that is not current. */
  Map<Delivery, Standing> take(Session session, List<Delivery> deliveries) throws SQLException {
    List<Delivery> captured = new ArrayList<>(deliveries.size());
    List<Delivery> scanned = new ArrayList<>();
    for (Delivery delivery : deliveries) {
      (delivery.change.isScanned() ? scanned : captured).add(delivery);
    }
    Map<Delivery, Standing> exceptions =
        guard.check(session, captured, definition.watch(), RowLocks::seen, true);
    exceptions.putAll(takeScanned(session, scanned));
    return exceptions;
  }

  /**
   * A backfill stands for the row as it was read. So all its inputs must be the same, watched or
   * not, and a value that someone else has put in a written column since is left there.
   */
  private Map<Delivery, Standing> takeScanned(Session session, List<Delivery> scanned)
      throws SQLException {
    Map<Delivery, Standing> exceptions =
        guard.check(session, scanned, inputsAndResults, this::asScanned, true);
    List<Delivery> changed =
        exceptions.keySet().stream()
            .filter(each -> exceptions.get(each) == Standing.STALE)
            .toList();
    Map<Delivery, Fingerprint> ours = new HashMap<>();
    for (Delivery delivery : changed) {
      exceptions.remove(delivery);
      // A dead letter's mark, or a deployment with other writes, explains any difference.
      if (!(delivery.revived && marksDeadLetters)
          && asScanned(delivery).parts().size() == inputsAndResults.size()) {
        ours.put(delivery, asLastWritten(session, delivery));
      }
    }
    guard
        .check(session, changed, inputsAndResults, ours::get, true)
        .keySet()
        .forEach(delivery -> exceptions.put(delivery, Standing.OVERTAKEN));
    exceptions.putAll(guard.check(session, changed, inputs, RowLocks::seen, true));
    return exceptions;
  }

  /** The row as the trigger itself has left it, if an earlier change ended after the scan. */
  private Fingerprint asLastWritten(Session session, Delivery delivery) throws SQLException {
    String excerpt =
        runs.latestWritten(
            session,
            delivery.owner.lane(),
            delivery.key.text(),
            delivery.arrivedAt - COMMIT_MICROS);
    return asScanned(delivery).with(Result.parseExcerpt(excerpt), inputsAndResults);
  }

  private Fingerprint asScanned(Delivery delivery) {
    return seen(delivery)
        .and(Fingerprint.read(delivery.change.oldImage(), definition.writes().size()));
  }

  private static Fingerprint seen(Delivery delivery) {
    Result update = delivery.update();
    return update == null ? requireNonNull(delivery.seen) : update.seen();
  }
}
