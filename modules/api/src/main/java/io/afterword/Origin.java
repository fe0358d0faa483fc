package io.afterword;

/** Why a change reached its handler. */
public enum Origin {
  /** A writer changed the row. */
  LIVE,
  /** An operator replayed the change from the journal. */
  REPLAY,
  /** An operator ran the trigger over an existing row. */
  BACKFILL
}
