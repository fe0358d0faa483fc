package io.afterword.core.operations;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one change of a dry run would do to its row.
 *
 * @param key the row's key as text
 * @param columns those that would get another value
 * @param summary the outcome's summary, or the error
 */
public record Difference(
    String key, Verdict verdict, List<ColumnChange> columns, @Nullable String summary) {
  /** What came of the change. */
  public enum Verdict {
    CHANGED,
    UNCHANGED,
    /** The handler answered with a transaction, which a dry run does not execute. */
    TRANSACTION,
    /** The row has since changed or gone. */
    SUPERSEDED,
    /** The call failed or asked to wait; a dry run tries once. */
    FAILED
  }

  /** Values as text, cut to 1,000 characters, with binary in hexadecimal. Null is SQL's NULL. */
  public record ColumnChange(String column, @Nullable String current, @Nullable String proposed) {}
}
