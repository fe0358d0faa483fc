package io.afterword.core.internal.guard;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change that is judged as it is stored, outside any mailbox. */
public record StoredCandidate(Captured change, RowKey key) implements Candidate {
  @Override
  public @Nullable Fingerprint seen() {
    return null;
  }

  @Override
  public List<String> lacking() {
    return List.of();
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
  public boolean hasSuccessor() {
    return false;
  }

  @Override
  public boolean isConfirmed() {
    return false;
  }
}
