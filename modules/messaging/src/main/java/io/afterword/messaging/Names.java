package io.afterword.messaging;

import io.afterword.core.spi.shared.Texts;
import java.util.Locale;
import java.util.regex.Pattern;

/** The names of queues, subscribers and streams, which become parts of SQL identifiers. */
final class Names {
  private static final Pattern NAME = Pattern.compile("[A-Za-z][A-Za-z0-9_-]{0,29}");

  private Names() {}

  /** The name in lower case. */
  static String check(String kind, String name) {
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "%s %s: a name is a letter and up to 29 more letters, digits, hyphens and underscores; rename it"
              .formatted(kind, Texts.cut(name, 60)));
    }
    return name.toLowerCase(Locale.ROOT);
  }
}
