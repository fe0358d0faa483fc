package io.afterword.core.internal.mariadb;

/** Session variables by which a write-back tells the hooks that it is the writer. */
final class Authorship {
  static final String TRIGGER = "@afterword_trigger";

  /** The key hash of the row that must not fire; NULL for every row of the trigger's table. */
  static final String ROW = "@afterword_row";

  static final String DEPTH = "@afterword_depth";
  static final String CLEAR = TRIGGER + "=NULL, " + ROW + "=NULL, " + DEPTH + "=NULL";

  /** To be formatted with the three values. */
  static final String DECLARE = "SET " + TRIGGER + "=%s, " + ROW + "=%s, " + DEPTH + "=%s";

  private Authorship() {}
}
