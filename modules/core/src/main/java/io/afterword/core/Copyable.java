package io.afterword.core;

import java.util.function.Consumer;

/** An immutable description, whose setters return a changed copy. Its fields must be immutable. */
abstract class Copyable<T extends Copyable<T>> implements Cloneable {
  @SuppressWarnings("unchecked") // T is the subclass itself.
  final T with(Consumer<T> change) {
    try {
      T copy = (T) clone();
      change.accept(copy);
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }
}
