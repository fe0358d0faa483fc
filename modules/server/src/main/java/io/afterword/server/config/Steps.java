package io.afterword.server.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** Settings that have been read, for a builder or an immutable value that is made later. */
final class Steps<B> {
  private final List<UnaryOperator<B>> steps = new ArrayList<>();

  void add(UnaryOperator<B> step) {
    steps.add(step);
  }

  <T> void add(Optional<T> value, BiFunction<B, T, B> setter) {
    value.ifPresent(given -> add(target -> setter.apply(target, given)));
  }

  B applyTo(B target) {
    for (UnaryOperator<B> step : steps) {
      target = step.apply(target);
    }
    return target;
  }
}
