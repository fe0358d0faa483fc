package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.function.IntPredicate;

/** Escaping, for each place in a request that text can go. */
final class Escaping {
  private static final HexFormat HEX = HexFormat.of().withUpperCase();

  private Escaping() {}

  /** A value in a path, a query or a form. */
  static String component(String text) {
    return percent(text, c -> Character.isLetterOrDigit(c) || "-._~".indexOf(c) >= 0);
  }

  /** A URL as someone typed it: only what cannot be sent at all is encoded. */
  static String typedUrl(String text) {
    return percent(text, c -> c > ' ' && c < 127 && "\"<>\\^`{|}".indexOf(c) < 0);
  }

  static String headerValue(String text) {
    return percent(text, c -> printable(c) && c != '%');
  }

  /** A value in an XML element or attribute. A parser would change bare tabs and line ends. */
  static String xml(String text) {
    StringBuilder escaped = new StringBuilder(text.length());
    for (int c : text.codePoints().toArray()) {
      if ("&<>\"'\t\n\r".indexOf(c) >= 0) {
        escaped.append(c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&#" + c + ";");
      } else if (!fitsXml(c)) {
        throw EarlyOutcome.fail(
            "A value for the body has the character U+%04X, which XML cannot hold".formatted(c));
      } else {
        escaped.appendCodePoint(c);
      }
    }
    return escaped.toString();
  }

  /** Text for people, with U+FFFD for each character that some format cannot hold. */
  static String sendable(String text) {
    int[] characters = text.codePoints().map(c -> fitsXml(c) ? c : 0xFFFD).toArray();
    return new String(characters, 0, characters.length);
  }

  private static boolean fitsXml(int c) {
    return c < ' '
        ? "\t\n\r".indexOf(c) >= 0
        : (c < 0xD800 || c > 0xDFFF) && c != 0xFFFE && c != 0xFFFF;
  }

  /** A value between the quotes of a JSON string. */
  static String json(String text) {
    String quoted = Json.MAPPER.writeValueAsString(text);
    return quoted.substring(1, quoted.length() - 1);
  }

  static boolean printable(int c) {
    return c >= ' ' && c < 127;
  }

  private static String percent(String text, IntPredicate keptAscii) {
    StringBuilder encoded = new StringBuilder(text.length());
    for (byte b : text.getBytes(UTF_8)) {
      if (b >= 0 && keptAscii.test(b)) {
        encoded.append((char) b);
      } else {
        encoded.append('%').append(HEX.toHexDigits(b));
      }
    }
    return encoded.toString();
  }
}
