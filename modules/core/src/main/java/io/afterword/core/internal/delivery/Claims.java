package io.afterword.core.internal.delivery;

import io.afterword.core.internal.limit.Budget;
import org.jspecify.annotations.Nullable;

/** What one change holds until it leaves the delivery stages. */
final class Claims {

  Budget.@Nullable Claim values;
  ReplyClaim.@Nullable Part reply;
  private Runnable cleanup = () -> {};

  /** Adds something to do at {@link #release}. */
  void onRelease(Runnable action) {
    Runnable earlier = cleanup;
    cleanup =
        () -> {
          earlier.run();
          action.run();
        };
  }

  void release() {
    Runnable action = cleanup;
    cleanup = () -> {};
    releaseMemory();
    action.run();
  }

  /** Charges the values and the reply to another account; false if that has no room for them. */
  boolean moveTo(Budget.Account account, Delivery holder) {
    long bytes =
        (values == null ? 0 : holder.loadedBytes())
            + (reply == null ? 0 : Math.max(reply.bytes(), holder.resultBytes()));
    if (bytes == 0) {
      return true;
    }
    Budget.Claim moved = account.tryClaim(bytes);
    if (moved != null) {
      onRelease(moved::release);
      releaseMemory();
    }
    return moved != null;
  }

  void releaseMemory() {
    Budget.Claim claim = values;
    ReplyClaim.Part part = reply;
    values = null;
    reply = null;
    if (claim != null) {
      claim.release();
    }
    if (part != null) {
      part.release().run();
    }
  }
}
