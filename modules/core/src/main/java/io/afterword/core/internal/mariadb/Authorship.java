package io.afterword.core.internal.mariadb;

import org.jspecify.annotations.Nullable;

/** Session variables by which a write-back tells the hooks that it is the writer. */
final class Authorship {
  static final String TRIGGER = "@afterword_trigger";

  /** The key hash of the row that must not fire; NULL for every row of the trigger's table. */
  static final String ROW = "@afterword_row";

  static final String DEPTH = "@afterword_depth";
  static final String CLEAR = TRIGGER + "=NULL, " + ROW + "=NULL, " + DEPTH + "=NULL";

  private Authorship() {}

  static String declare(int trigger, @Nullable Long keyHash, int depth) {
    return "SET " + TRIGGER + "=" + trigger + ", " + ROW + "=" + keyHash + ", " + DEPTH + "="
        + depth;
  }

  /**
   * The same for every row, as a condition that is always true. It spares an update a statement.
   */
  static String declaring(int trigger, int depth) {
    return "LENGTH(CONCAT_WS(0, %s := %s, %s := NULL, %s := %s)) > 0"
        .formatted(TRIGGER, trigger, ROW, DEPTH, depth);
  }
}
