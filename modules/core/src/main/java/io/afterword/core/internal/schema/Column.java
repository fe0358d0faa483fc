package io.afterword.core.internal.schema;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A column of a user's table.
 *
 * @param sql the quoted name
 * @param type the database's own name for the type
 * @param length the most characters that text can have, or 0 where the database alone can tell
 * @param scale a decimal's digits after the point
 * @param collation null unless the column has a character set
 */
public record Column(
    String name,
    String sql,
    ColumnKind kind,
    String type,
    long length,
    int scale,
    @Nullable String collation,
    Set<Trait> traits) {

  /** Facts about a column that capture and write-back depend on. */
  public enum Trait {
    NULLABLE,
    UNSIGNED,
    GENERATED,
    /** Left out of SELECT *, and of an INSERT that lists no columns. */
    INVISIBLE,
    /** Its collation takes trailing spaces into account. */
    NO_PAD,
    /** Holds labels, and takes a number that is none of them for a position: an ENUM or a SET. */
    LABELLED,
    /** Holds microseconds from 1970 to 2106, of which the first stands for a zero timestamp. */
    UNIX_TIME,
    /** Set by the database on every update. */
    AUTO_UPDATED,
    /** Generated anew at each reading, from the clock or the like. */
    VOLATILE,
    /** Part of a unique or foreign key, so UPDATE IGNORE can skip a row over it. */
    CONSTRAINED
  }

  public boolean is(Trait trait) {
    return traits.contains(trait);
  }

  /** Whether it is a BINARY, VARBINARY or BLOB. A geometry's bytes have a form of their own. */
  public boolean holdsAnyBytes() {
    return kind == ColumnKind.BINARY && type.matches("(?i).*(binary|blob).*");
  }
}
