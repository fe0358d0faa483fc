package io.afterword.core.internal.operations;

import io.afterword.core.AfterwordException;
import io.afterword.core.Operations;
import io.afterword.core.internal.store.Stores;
import java.time.Clock;

/** Assembles the operator's controls. */
public final class Console {
  private Console() {}

  @SuppressWarnings("DoNotCallSuggester")
  public static Operations of(Stores stores, Clock clock) {
    throw new AfterwordException("Operations are not available in this build");
  }
}
