package io.afterword.xml;

import org.jspecify.annotations.Nullable;

/** Checks of what a builder is given. Each error starts with the setting's name. */
final class Settings {
  private Settings() {}

  static IllegalArgumentException invalid(String setting, String problem) {
    return new IllegalArgumentException(setting + ": " + problem);
  }

  static String text(String setting, @Nullable String value) {
    if (value == null || value.isBlank()) {
      throw invalid(setting, "expected some text, found none");
    }
    return value;
  }

  static long positive(String setting, long value) {
    if (value <= 0) {
      throw invalid(setting, "expected a number above 0, found " + value);
    }
    return value;
  }
}
