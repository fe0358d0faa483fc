package io.afterword.core.internal.schema;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.afterword.core.spi.shared.Destination;
import java.util.Map;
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
    Set<Trait> traits)
    implements Destination {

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
    /** Takes a number of one or two digits for a year near the present. */
    YEAR,
    /** Holds bits, and takes a negative number for its complement. */
    BITS,
    /** Holds numbers that often stand for true and false, so it takes those words. */
    FLAG,
    /** Holds microseconds from 1970 to 2106, of which the first stands for a zero timestamp. */
    UNIX_TIME,
    /** Set by the database on every update. */
    AUTO_UPDATED,
    /** Generated anew at each reading, from the clock or the like. */
    VOLATILE,
    /** A number or time that may also be infinite, NaN, or outside the years 1 to 9999. */
    UNBOUNDED,
    /** Keeps as many digits after the point as each value has. */
    ANY_SCALE,
    /** Its database cannot tell which operator is meant for a NULL that has no type. */
    TYPED_NULL,
    /** Part of a unique or foreign key, so UPDATE IGNORE can skip a row over it. */
    CONSTRAINED;

    /** Those that are mapped to true. */
    public static Set<Trait> among(Map<Trait, Boolean> facts) {
      return facts.keySet().stream()
          .filter(trait -> facts.getOrDefault(trait, false))
          .collect(toSet());
    }
  }

  public boolean is(Trait trait) {
    return traits.contains(trait);
  }

  /** The column of a row that has this alias. */
  public String in(String row) {
    return row + "." + sql;
  }

  /** A NULL that an expression takes as it would the column. */
  public String absent() {
    return is(Trait.TYPED_NULL) ? "CAST(NULL AS " + type + ")" : "NULL";
  }

  /** Whether it is a BINARY, VARBINARY or BLOB. A geometry's bytes have a form of their own. */
  @Override
  public boolean holdsAnyBytes() {
    return kind == ColumnKind.BINARY && type.matches("(?i).*(binary|blob|bytea).*");
  }

  @Override
  public Class<?> javaType() {
    return kind.javaType();
  }

  @Override
  public boolean isNullable() {
    return is(Trait.NULLABLE);
  }

  @Override
  public boolean isInvisible() {
    return is(Trait.INVISIBLE);
  }

  @Override
  public Object convert(Object value) {
    String wire = requireNonNull(WireValues.encode(this, value));
    return requireNonNull(
        switch (kind) {
          // MariaDB would cut what is past microseconds too, but with a warning.
          case DATE, TIME, DATETIME -> wire.replaceFirst("(\\.\\d{6})\\d+", "$1");
          case FLOAT -> ColumnKind.DOUBLE.decode(wire);
          case VECTOR -> ColumnKind.BINARY.decode(wire);
          default -> kind.decode(wire);
        });
  }
}
