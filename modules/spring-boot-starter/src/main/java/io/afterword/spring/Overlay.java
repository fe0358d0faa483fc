package io.afterword.spring;

import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Applies the properties that are set to a builder or to immutable settings. */
record Overlay<T>(T result) {
  <V> Overlay<T> with(@Nullable V value, BiFunction<T, V, T> setter) {
    return value == null ? this : new Overlay<>(setter.apply(result, value));
  }
}
