package io.afterword.internal;

import java.io.UnsupportedEncodingException;
import java.nio.charset.Charset;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the {@code Content-Type} header of a reply. */
public final class ContentType {
  private static final Pattern PARAMETER =
      Pattern.compile(";\\s*+([^\\s;=]++)\\s*+=\\s*+(?:\"((?:[^\"\\\\]|\\\\.)*+)\"|([^\\s;,]*+))");

  private ContentType() {}

  /** The character set that the header declares, if it declares one. */
  public static Optional<Charset> charset(@Nullable String header)
      throws UnsupportedEncodingException {
    for (Matcher parameter = PARAMETER.matcher(header == null ? "" : header); parameter.find(); ) {
      String name = parameter.group(parameter.group(2) == null ? 3 : 2);
      if (parameter.group(1).equalsIgnoreCase("charset") && !name.isEmpty()) {
        try {
          return Optional.of(Charset.forName(name));
        } catch (IllegalArgumentException e) {
          throw new UnsupportedEncodingException(
              "Content-Type names the unknown charset \"%.40s\"".formatted(name));
        }
      }
    }
    return Optional.empty();
  }
}
