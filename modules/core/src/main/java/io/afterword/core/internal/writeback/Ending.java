package io.afterword.core.internal.writeback;

import io.afterword.Operation;
import io.afterword.SqlWork;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.guard.Candidate;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.guard.Ruling.Standing;
import io.afterword.core.internal.schema.Declaration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What has come of a change, before the rule for results has had its say. */
public sealed interface Ending {
  /** The handler has answered, perhaps with columns to set. */
  record Done(@Nullable Result update, @Nullable String summary) implements Ending {}

  /** The handler has answered with SQL of its own, which may share its commit. */
  record Transaction(SqlWork work, @Nullable Result update, @Nullable String summary)
      implements Ending {}

  /** It has no effect: it was coalesced, superseded or excluded, or has expired. */
  record Skipped(RunStatus status, @Nullable String summary) implements Ending {}

  /** It has failed for good. The update shows that on the row itself. */
  record Dead(@Nullable Result update, @Nullable String summary) implements Ending {}

  /** One line: the outcome's summary, or the reason. */
  @Nullable String summary();

  default RunStatus status() {
    return this instanceof Dead ? RunStatus.DEAD : RunStatus.DONE;
  }

  /** The columns to set; null if there are none. */
  default @Nullable Result update() {
    return null;
  }

  /** Whether its row must be judged before it can take effect. */
  default boolean needsRuling(Candidate change) {
    return update() != null || isIncompleteEffect(change);
  }

  /**
   * Applies the rule. A transaction and a dead letter end as they are, whatever becomes of their
   * columns.
   *
   * @param ruling null if its row was never asked about
   */
  default Verdict under(@Nullable Ruling ruling, Candidate change, Declaration trigger) {
    Result update = update();
    String doubt = ruling == null ? null : doubt(ruling, change, trigger);
    if (ruling != null && ruling.standing() == Standing.LOCKED) {
      return new Verdict.Blocked("its row is locked");
    } else if (doubt != null) {
      return new Verdict.Withheld(doubt);
    } else if (update == null || ruling == null) {
      return new Verdict.Ended(status(), summary());
    } else if (ruling.standing() != Standing.CURRENT
        || change.change().operation() == Operation.DELETE) {
      return new Verdict.Ended(this instanceof Done ? RunStatus.SUPERSEDED : status(), summary());
    }
    List<String> left = ruling.left(update);
    if (left.isEmpty()) {
      return new Verdict.Ended(status(), summary(), update, null);
    }
    // The counter is raised only together with a column.
    boolean any =
        update.columns().stream()
            .anyMatch(
                column -> !left.contains(column) && !column.equalsIgnoreCase(trigger.counter()));
    String form =
        ruling.edited().containsAll(left)
            ? "Kept the edit of %s"
            : "Left %s, which may have been edited";
    return new Verdict.Ended(
        status(),
        summary(),
        update.only(column -> any && !left.contains(column)),
        this instanceof Dead ? null : form.formatted(String.join(", ", left)));
  }

  /** No doubt about its columns holds an effect back; they are merely left. */
  private @Nullable String doubt(Ruling ruling, Candidate change, Declaration trigger) {
    if (isIncompleteEffect(change)) {
      return ruling.withholdsEffect();
    }
    Result update = update();
    return this instanceof Done && update != null && trigger.hasResults()
        ? ruling.withholds(update)
        : null;
  }

  /** Whether it is a transaction that was computed without some of its columns. */
  private boolean isIncompleteEffect(Candidate change) {
    return this instanceof Transaction && !change.lacking().isEmpty() && !change.isRetried();
  }
}
