package io.afterword.core.internal.change;

/** What a hook found of one column, when it stored the values of a change one by one. */
public enum ValueState {
  KEPT,
  /** The table had no such column. */
  ABSENT,
  /** Reading it raised an error. */
  UNREADABLE
}
