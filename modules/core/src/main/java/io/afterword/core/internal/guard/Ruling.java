package io.afterword.core.internal.guard;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Result;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.Parked;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the rule says of one result.
 *
 * @param key where the row is now, or was last
 * @param edited the written columns to leave as they are
 * @param doubtful those that may hold an edit that no hook saw
 * @param lacked the columns that the change was captured without, and that may have had a value
 * @param doubt why a result for a current row is not written until an operator says so
 */
public record Ruling(
    Standing standing,
    RowKey key,
    long keyHash,
    List<String> edited,
    List<String> doubtful,
    List<String> lacked,
    @Nullable String doubt) {
  /** How the row stands to the change. */
  public enum Standing {
    /** The result is written, but for the edited columns. */
    CURRENT,
    /** The row has other values. */
    CHANGED,

    /** A later change of the row has been handled. */
    OVERTAKEN,
    /** The row was deleted, truncated away or replaced. */
    GONE,
    /** Someone holds the row; ask again. */
    LOCKED
  }

  /** The columns of a result that are left as they are. */
  public List<String> left(Result result) {
    return edited.isEmpty() && doubtful.isEmpty()
        ? edited
        : result.columns().stream()
            .filter(column -> edited.contains(column) || doubtful.contains(column))
            .toList();
  }

  /** The error of a result that must wait for an operator's word; null if it need not. */
  public @Nullable String withholds(Result result) {
    String reason = doubt;
    for (String column : doubtful) {
      if (reason == null && result.columns().contains(column)) {
        reason = "column " + column + " may have been edited during a gap in its capture";
      }
    }
    return reason == null || standing != Standing.CURRENT
        ? null
        : Parked.WITHHELD + reason + "; retry to write it all the same";
  }

  /** The same for a transaction, which only a lacking value holds back. */
  public @Nullable String withholdsEffect() {
    return lacked.isEmpty()
        ? null
        : "The transaction was not run: it was computed without %s, which was not captured; retry to run it all the same"
            .formatted(String.join(", ", lacked));
  }

  /** Whether a change that ends so leaves its row with new values that may have no change. */
  public boolean mayLeaveRowUnhandled(RunStatus status) {
    return status == RunStatus.EXCLUDED
        ? standing != Standing.GONE
        : status == RunStatus.SUPERSEDED && (standing == Standing.CHANGED || doubt != null);
  }
}
