package io.afterword.core.spi.shared;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Shapes text for storage and for messages. */
public final class Texts {
  private static final String ELLIPSIS = "…";

  private static final int MAX_LINE = 1000;
  private static final int MAX_TRACE = 8000;

  private Texts() {}

  /** At most this many characters, never ending in half of one. */
  public static String cut(String text, int length) {
    if (text.length() <= length) {
      return text;
    }
    int end = Character.isHighSurrogate(text.charAt(length - 2)) ? length - 2 : length - 1;
    return text.substring(0, end) + ELLIPSIS;
  }

  /** One line that fits a summary or error column. */
  public static String line(String text) {
    return cut(text, MAX_LINE).replace('\n', ' ').replace('\r', ' ').replace('\0', ' ');
  }

  /** An error and its root cause, on one line. */
  public static String describe(Throwable error) {
    List<Throwable> causes = causes(error);
    Throwable root = causes.get(causes.size() - 1);
    String text = error.toString();
    return line(
        text.contains(String.valueOf(root.getMessage())) || causes.size() == 1
            ? text
            : text + "; caused by " + root);
  }

  /**
   * A stack trace that fits a TEXT column. Each cause gets an equal share, so the root is in it.
   */
  public static String stackTrace(Throwable error) {
    List<Throwable> causes = causes(error);
    return causes.stream()
        .map(
            cause ->
                cut(
                    Stream.concat(
                            Stream.of(line(cause.toString())),
                            Arrays.stream(cause.getStackTrace()).map(frame -> "\tat " + frame))
                        .collect(joining("\n")),
                    MAX_TRACE / causes.size()))
        .collect(joining("\nCaused by: "));
  }

  /** The error and its causes, outermost first. */
  public static List<Throwable> causes(Throwable error) {
    return Stream.iterate(error, Objects::nonNull, Throwable::getCause).limit(20).toList();
  }
}
