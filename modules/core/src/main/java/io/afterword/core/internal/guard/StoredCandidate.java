package io.afterword.core.internal.guard;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.schema.Fingerprint;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.Parked.Revival;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change that is judged as it is stored, outside any mailbox. */
public record StoredCandidate(
    Captured change, RowKey key, @Nullable Fingerprint seen, List<String> lacking, Revival revival)
    implements Candidate {
  /** A dead letter that is about to be retried. */
  public StoredCandidate(Captured change, RowKey key) {
    this(change, key, null, List.of(), Revival.IN_ORDER);
  }

  @Override
  public long editsAfter() {
    return change.place();
  }

  @Override
  public boolean hasSuccessor() {
    return false;
  }
}
