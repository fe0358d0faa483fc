package io.afterword.server.config;

/** Checks text from an argument or a variable, which the JVM has decoded by the locale. */
public final class ShellText {
  /** What the JVM puts in place of bytes that it cannot decode. */
  private static final char REPLACEMENT = '\uFFFD';

  private ShellText() {}

  /**
   * Returns the text if all of it was decoded.
   *
   * @throws IllegalArgumentException if not; the message starts with the subject
   */
  public static String intact(String subject, String text) {
    if (text.indexOf(REPLACEMENT) >= 0) {
      throw new IllegalArgumentException(
          "%s has bytes that are not text in this locale (%s); give it in UTF-8, with LC_ALL=C.UTF-8"
              .formatted(subject, System.getProperty("native.encoding")));
    }
    return text;
  }
}
