package io.afterword.core.internal.operations;

import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Codes;
import io.afterword.core.internal.model.Lanes;
import io.afterword.core.internal.store.Parked;
import java.util.List;
import java.util.function.Predicate;

/**
 * Some of a trigger's pending changes, described for each place where they can be.
 *
 * @param outbox an exact condition on the outbox
 * @param waiting a condition on the waiting table, which {@code test} narrows further
 */
record Scope(List<Long> lanes, String outbox, String waiting, Predicate<Captured> test) {
  static final String DEAD = "state = " + Codes.of(Parked.State.DEAD);
  static final String NOT_DEAD = "state < " + Codes.of(Parked.State.DEAD);

  static Scope all(Lanes lanes) {
    return new Scope(lanes.all(), "TRUE", NOT_DEAD, change -> true);
  }

  /** A job's changes are left out: it would not make them again. */
  static Scope capturedBetween(Lanes lanes, long from, long to) {
    String range = "captured_at >= " + from + " AND captured_at < " + to;
    return new Scope(
        lanes.all(),
        range + " AND job = 0",
        range + " AND " + NOT_DEAD,
        change -> change.job() == 0 && change.capturedAt() >= from && change.capturedAt() < to);
  }

  static Scope ofJob(Lanes lanes, long job) {
    return new Scope(
        lanes.all(), "job = " + job, "NOT live AND " + NOT_DEAD, change -> change.job() == job);
  }
}
