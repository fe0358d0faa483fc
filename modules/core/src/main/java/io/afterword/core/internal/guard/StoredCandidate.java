package io.afterword.core.internal.guard;

import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Fingerprint;
import io.afterword.core.internal.model.RowKey;
import org.jspecify.annotations.Nullable;

/** A change that is judged as it is stored, outside any mailbox. */
public record StoredCandidate(Captured change, RowKey key) implements Candidate {
  @Override
  public @Nullable Fingerprint seen() {
    return null;
  }

  @Override
  public boolean needsAllInputs() {
    return false;
  }

  @Override
  public boolean isRetried() {
    return true;
  }

  @Override
  public long editsAfter() {
    return change.place();
  }

  @Override
  public long nextInsert() {
    return 0;
  }
}
