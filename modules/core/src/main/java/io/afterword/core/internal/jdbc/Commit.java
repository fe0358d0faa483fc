package io.afterword.core.internal.jdbc;

/**
 * Something that this engine has committed.
 *
 * @param proof SQL that is true in every later state of the database, and false in earlier ones
 * @param trace cheaper SQL that implies the proof, and is true until the commit is tidied away
 * @param began {@link System#nanoTime} from before its transaction
 */
public record Commit(Kind kind, String proof, String trace, long began) {

  /** Kinds leave their marks in different tables, which a restore may replace one at a time. */
  public enum Kind {
    EPOCH,
    EVENT,
    PARKING,
    ENDING,
    DEATH
  }
}
