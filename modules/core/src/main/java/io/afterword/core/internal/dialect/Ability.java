package io.afterword.core.internal.dialect;

/** What only some databases can do. Ask for the ability, never for the product. */
public enum Ability {
  /** Instances in several processes share the triggers. */
  CLUSTERING,
  /** Change streams, whose hooks and consumers are written in SQL. */
  STREAMS,
  /**
   * Handlers' transactions can share a commit: another thread can end a session with its locks, and
   * they have no settings that last until the commit.
   */
  SHARED_COMMITS,
  /** An index serves a list of values for its first column together with a range for its second. */
  RANGES_IN_LISTS
}
