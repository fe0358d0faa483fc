package io.afterword.core.spi.shared;

import org.jspecify.annotations.Nullable;

/** A column, or a procedure's parameter, that a value is assigned to. */
public interface Destination {
  String name();

  /** The database's own name for the type. */
  String type();

  /** The type that {@link io.afterword.Row} gives such a value. */
  Class<?> javaType();

  /** The most characters that text can have, or 0 where the database alone can tell. */
  long length();

  boolean isNullable();

  /** Whether it is a BINARY, VARBINARY or BLOB. */
  boolean holdsAnyBytes();

  /** Whether an INSERT with no list of columns leaves it out. */
  boolean isInvisible();

  /**
   * Converts a value as {@code Outcome.update} does, to bind it to a statement. A TIMESTAMP's value
   * comes as an {@code Instant}, and other times as text.
   *
   * @throws IllegalArgumentException if it does not fit; the message does not quote the value
   */
  Object convert(Object value);

  /** Throws as {@link #convert} does, and also for a NULL that it cannot hold. */
  default void checkFit(@Nullable Object value) {
    if (value != null) {
      convert(value);
    } else if (!isNullable()) {
      throw new IllegalArgumentException("Column " + name() + " cannot be NULL");
    }
  }
}
