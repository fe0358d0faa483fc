package io.afterword.core.internal.delivery;

import io.afterword.core.internal.store.Parked.Revival;
import io.afterword.core.internal.store.WaitingCauses;
import org.jspecify.annotations.Nullable;

/**
 * How far a change has got in its tries, as the waiting table keeps it.
 *
 * @param deferrals how often it was put off without using an attempt
 * @param dueAt by the engine's clock
 * @param reason why it was last put off, or has died
 */
record RetryState(
    int attempts, int deferrals, long dueAt, Revival revival, @Nullable String reason) {
  RetryState withAttempts(int attempts) {
    return new RetryState(attempts, deferrals, dueAt, revival, reason);
  }

  RetryState withDeferrals(int deferrals) {
    return new RetryState(attempts, deferrals, dueAt, revival, reason);
  }

  RetryState until(long dueAt, @Nullable String reason) {
    return new RetryState(attempts, deferrals, dueAt, revival, reason);
  }

  boolean wasPutOff() {
    return deferrals + attempts > 0;
  }

  /** Whether it was last put off because its service refused it. */
  boolean wasRefused() {
    return reason != null && reason.startsWith(WaitingCauses.UNAVAILABLE);
  }
}
