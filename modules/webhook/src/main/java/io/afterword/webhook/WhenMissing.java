package io.afterword.webhook;

/** What write-back does when the reply has nothing at a pointer. A JSON null is not missing. */
public enum WhenMissing {
  /** The change becomes a dead letter, and no column is set. */
  FAIL,
  /** The column stays as it is. */
  KEEP,
  /** The column is set to NULL. */
  CLEAR
}
