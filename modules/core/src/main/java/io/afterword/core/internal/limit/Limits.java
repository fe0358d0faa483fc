package io.afterword.core.internal.limit;

/** The concurrency and rate that this node may use of one service. Not thread-safe. */
public interface Limits {
  boolean hasSlot(int inFlight);

  /** Microseconds until the rate allows a call. */
  long waitForToken();

  /** Counts a call against the rate. */
  void take();
}
