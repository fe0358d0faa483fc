package io.afterword.core.internal.guard;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.Parked.Revival;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change whose result the rule is to judge. */
public interface Candidate {
  Captured change();

  /** The key that its row had at capture. */
  RowKey key();

  /** The trigger's inputs as the handler gets them; null while they are not known. */
  @Nullable Fingerprint seen();

  /** The columns that the trigger names, and that were not captured with the change. */
  List<String> lacking();

  Revival revival();

  /** Whether it was a dead letter, which later changes of its row may have passed. */
  default boolean isRetried() {
    return revival() != Revival.NONE;
  }

  /** Whether its effect must not run after later changes of its row. */
  default boolean isRetriedInOrder() {
    return isRetried() && revival() != Revival.LATE;
  }

  /** Whether a part of its work is done, which a new change for its row would do again. */
  default boolean hasBegun() {
    return false;
  }

  /** The outbox id after which someone else's edit of a written column counts. */
  long editsAfter();

  /** Whether its mailbox has read a later live change of its key, which can be at any moment. */
  boolean hasSuccessor();
}
