package io.afterword.webhook;

import java.util.Set;

/** A handler that knows which columns its trigger must capture, and which it must allow. */
public interface ColumnUse {
  /** The columns that placeholders refer to, each once whatever its letter case. */
  Set<String> reads();

  /** The columns of the changed row that write-back sets: the trigger's {@code writes}. */
  Set<String> writes();
}
