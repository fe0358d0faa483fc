package io.afterword.core.internal.writeback;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Result;
import io.afterword.core.spi.shared.Texts;
import org.jspecify.annotations.Nullable;

/** What a write-back does with one ending. */
public sealed interface Verdict {
  /**
   * The change has its run.
   *
   * @param own the ending's summary
   * @param update the columns that are set
   * @param left says which columns are not, since they keep someone's edit
   */
  record Ended(
      RunStatus status, @Nullable String own, @Nullable Result update, @Nullable String left)
      implements Verdict {
    Ended(RunStatus status, @Nullable String own) {
      this(status, own, null, null);
    }

    /** The run's line. */
    public @Nullable String summary() {
      return left == null ? own : Texts.line(left + (own == null ? "" : "; " + own));
    }
  }

  /** Its row, or the whole table, is not to be had just now. */
  record Blocked(String reason) implements Verdict {}

  /** Its outcome is for an operator to decide about, as a dead letter. */
  record Withheld(String reason) implements Verdict {}

  /** Its mailbox has a newer owner. */
  record Fenced() implements Verdict {}
}
