package io.afterword.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.BitSet;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Text in the one form that it has however often it was escaped for JSON, XML or a URL, so that an
 * echoed secret can be found. It is only for comparing: backslashes go, so a line end becomes n.
 */
final class Unescaped {
  private static final int MAX_DEPTH = 6;
  private static final Pattern ESCAPE =
      Pattern.compile(
          "\\\\++(?:u(?<unit>\\p{XDigit}{4}))?"
              + "|&(?:#(?<decimal>\\d{1,7})|#[xX](?<hex>\\p{XDigit}{1,6})|amp|lt|gt|quot|apos);"
              + "|(?<percent>(?i)%[0-7][\\dA-F]|%[C-F][\\dA-F](?:%[89AB][\\dA-F]){1,3})"
              + "|[\n\r\t+]");
  private static final Map<String, String> FIXED =
      Map.of(
          "&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", "\"", "&apos;", "'", "\n", "n", "\r",
          "r", "\t", "t", "+", " ");

  private String text;

  /** Where each character, and the end, is in the original. */
  private int[] origins;

  Unescaped(String original) {
    text = original;
    origins = IntStream.rangeClosed(0, original.length()).toArray();
    for (int depth = 0; depth < MAX_DEPTH && ESCAPE.matcher(text).find(); depth++) {
      unescapeOnce();
    }
  }

  String text() {
    return text;
  }

  /** Sets the places in the original where the secret stands, in any escaped form. */
  void find(String secret, BitSet places) {
    String sought = new Unescaped(secret).text;
    for (int at = text.indexOf(sought);
        at >= 0 && !sought.isEmpty();
        at = text.indexOf(sought, at + 1)) {
      places.set(origins[at], origins[at + sought.length()]);
    }
  }

  private void unescapeOnce() {
    StringBuilder plain = new StringBuilder(text.length());
    int[] moved = new int[origins.length];
    int done = 0;
    for (Matcher escape = ESCAPE.matcher(text); escape.find(); done = escape.end()) {
      System.arraycopy(origins, done, moved, plain.length(), escape.start() - done);
      plain.append(text, done, escape.start());
      for (char c : meaning(escape).toCharArray()) {
        moved[plain.length()] = origins[escape.start()];
        plain.append(c);
      }
    }
    System.arraycopy(origins, done, moved, plain.length(), text.length() - done + 1);
    text = plain.append(text, done, text.length()).toString();
    origins = moved;
  }

  private static String meaning(Matcher escape) {
    if (escape.group("unit") != null) {
      return character(escape.group("unit"), 16);
    } else if (escape.group("hex") != null) {
      return character(escape.group("hex"), 16);
    } else if (escape.group("decimal") != null) {
      return character(escape.group("decimal"), 10);
    } else if (escape.group("percent") != null) {
      return URLDecoder.decode(escape.group(), UTF_8);
    }
    return FIXED.getOrDefault(escape.group(), "");
  }

  private static String character(String digits, int radix) {
    return Character.toString(Math.min(Integer.parseInt(digits, radix), Character.MAX_CODE_POINT));
  }
}
