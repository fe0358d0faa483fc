package io.afterword.core.internal.dialect;

/** What only some databases can do. Ask for the ability, never for the product. */
public enum Ability {
  /** Instances in several processes share the triggers. */
  CLUSTERING,
  /** Change streams, whose hooks and consumers are written in SQL. */
  STREAMS,
  /** Another thread can end a session, and with it its locks. */
  ABORTS,
  /** An index serves a list of values for its first column together with a range for its second. */
  RANGES_IN_LISTS
}
