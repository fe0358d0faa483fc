package io.afterword.server.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Settings that have been read, for a builder that can only be made later. */
final class Steps<B> {
  private final List<Consumer<B>> steps = new ArrayList<>();

  <T> void add(Optional<T> value, BiConsumer<B, T> setter) {
    value.ifPresent(given -> steps.add(builder -> setter.accept(builder, given)));
  }

  B applyTo(B builder) {
    steps.forEach(step -> step.accept(builder));
    return builder;
  }
}
