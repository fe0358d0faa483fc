package io.afterword.dashboard;

import io.afterword.Outcome;
import java.util.Locale;

/** The spelling of constants in labels, attributes and JSON. */
final class Words {
  private static final ClassValue<String> KINDS =
      new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> type) {
          return type.getSimpleName().replaceAll("\\B(?=[A-Z])", "_").toLowerCase(Locale.ROOT);
        }
      };

  private Words() {}

  static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  static String of(Outcome outcome) {
    return KINDS.get(outcome.getClass());
  }
}
