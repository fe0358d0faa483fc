package io.afterword.core.internal.writeback;

import io.afterword.Operation;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.guard.Ruling.Standing;
import io.afterword.core.internal.store.RunStore;
import io.afterword.core.spi.shared.Texts;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a change ends, once the rule has been applied to its outcome.
 *
 * @param update the columns to set; null if there are none
 * @param left the columns of its outcome that keep someone's edit
 * @param ruling null if its row was never asked about
 */
record Ending(
    Delivery delivery,
    RunStatus status,
    @Nullable Result update,
    List<String> left,
    @Nullable Ruling ruling) {

  /** A transaction and a dead letter end as they are, whatever becomes of their columns. */
  static Ending of(Delivery delivery, @Nullable Ruling ruling, String counter) {
    Result update = delivery.update();
    if (update == null || ruling == null) {
      return new Ending(delivery, delivery.status, null, List.of(), ruling);
    } else if (ruling.standing() != Standing.CURRENT
        || delivery.change.operation() == Operation.DELETE) {
      boolean superseded = delivery.status == RunStatus.DONE && delivery.work == null;
      return new Ending(
          delivery, superseded ? RunStatus.SUPERSEDED : delivery.status, null, List.of(), ruling);
    }
    List<String> left = ruling.left(update);
    if (!left.isEmpty()) {
      // The counter is raised only together with a column.
      boolean any =
          update.columns().stream()
              .anyMatch(column -> !left.contains(column) && !column.equalsIgnoreCase(counter));
      update = update.only(column -> any && !left.contains(column));
    }
    return new Ending(delivery, delivery.status, update, left, ruling);
  }

  /** The run's line, given the handler's. A dead letter's is its error alone. */
  @Nullable String summary(@Nullable String own) {
    if (left.isEmpty() || ruling == null || status != RunStatus.DONE) {
      return own;
    }
    String form =
        ruling.edited().containsAll(left)
            ? "Kept the edit of %s"
            : "Left %s, which may have been edited";
    return Texts.line(form.formatted(String.join(", ", left)) + (own == null ? "" : "; " + own));
  }

  /** Whether the row has new values that may have no change of their own. */
  boolean mayLeaveRowUnhandled() {
    if (ruling == null || delivery.hasSuccessor) {
      return false;
    }
    return status == RunStatus.EXCLUDED
        ? ruling.standing() != Standing.GONE
        : status == RunStatus.SUPERSEDED
            && (ruling.standing() == Standing.CHANGED || ruling.doubt() != null);
  }

  RunStore.Entry run(long now) {
    Result written = status == RunStatus.DONE && delivery.work == null ? update : null;
    return new RunStore.Entry(
        delivery.owner.mailboxId(),
        delivery.seq,
        delivery.event,
        delivery.key.text(),
        delivery.change,
        now,
        status,
        delivery.attempts,
        summary(delivery.summary),
        written == null ? null : written.excerpt());
  }
}
