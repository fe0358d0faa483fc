package io.afterword.core;

/** How a change ended. */
public enum RunStatus {
  /** The handler's outcome was committed. */
  DONE,
  /** The row had changed or gone, so nothing was written. */
  SUPERSEDED,
  /** It failed for good and is a dead letter. */
  DEAD,
  /** A later change of the row was delivered in its place. */
  COALESCED,
  /** Its expiry passed before it was handled. */
  EXPIRED,
  /** An operator threw it away. */
  DISCARDED,
  /** It was captured under another definition, and the trigger's own does not include it. */
  EXCLUDED
}
