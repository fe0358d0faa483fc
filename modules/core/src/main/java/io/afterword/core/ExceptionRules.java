package io.afterword.core;

import io.afterword.Outcome;
import io.afterword.core.spi.shared.Texts;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** What a trigger says of its handler's exceptions. */
record ExceptionRules(
    List<Class<? extends Throwable>> failing,
    List<Class<? extends Throwable>> unavailable,
    List<Function<Throwable, Optional<Outcome>>> functions) {
  static final ExceptionRules NONE = new ExceptionRules(List.of(), List.of(), List.of());

  void check(Consumer<String> problems) {
    failing.stream()
        .filter(unavailable::contains)
        .map(type -> type.getSimpleName() + " is in both failOn and unavailableOn; keep one")
        .forEach(problems);
  }

  /** The outermost exception that a rule knows decides, so a handler can wrap one to overrule. */
  Optional<Outcome> judge(Throwable error) {
    return Texts.causes(error).stream()
        .flatMap(cause -> byClass(cause).or(() -> byFunction(cause)).stream())
        .findFirst();
  }

  private Optional<Outcome> byClass(Throwable error) {
    for (Class<?> type = error.getClass(); type != null; type = type.getSuperclass()) {
      if (failing.contains(type)) {
        return Optional.of(Outcome.fail(Texts.describe(error)));
      } else if (unavailable.contains(type)) {
        return Optional.of(Outcome.unavailable(Texts.describe(error)));
      }
    }
    return Optional.empty();
  }

  private Optional<Outcome> byFunction(Throwable error) {
    return functions.stream().flatMap(function -> function.apply(error).stream()).findFirst();
  }
}
