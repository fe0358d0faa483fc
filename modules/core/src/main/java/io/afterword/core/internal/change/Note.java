package io.afterword.core.internal.change;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * A fact that a hook has recorded about a key. Notes and changes share one sequence of ids, and
 * those of one key have them in commit order.
 *
 * @param otherKeyHash where a row that moved went to, or came from; otherwise 0
 * @param detail the image of the key that a row moved to, or the name of a column in UTF-8
 */
public record Note(long keyHash, long id, Fact fact, long otherKeyHash, byte @Nullable [] detail) {

  /** What happened. One write notes these before its change, and {@link #LEFT} after it. */
  public enum Fact {
    /** The key's row was deleted, or moved to another key. */
    LEFT,
    /** A row came to the key by a move, or by an insert that no search would find. */
    ARRIVED,
    /** Someone else changed a column that the trigger writes. */
    EDITED,
    /** The same, to NULL. */
    ERASED,
    /** An update fired a trigger that is about events. */
    FIRED,
    /** An update that fired nothing changed the row's ordering key. */
    REGROUPED,
    /** The trigger's ordering key may have changed. Its id stands in the place of a key hash. */
    REORDERED,
    /**
     * Until now the hooks may have missed edits: of the column that it names, or else all writes.
     * Unless it is about one row, the trigger's id stands in the place of a key hash.
     */
    GAP
  }

  /** The column that was edited or erased. */
  public String column() {
    return new String(requireNonNull(detail), UTF_8);
  }
}
