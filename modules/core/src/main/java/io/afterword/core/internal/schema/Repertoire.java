package io.afterword.core.internal.schema;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.charset.Charset;
import java.util.function.IntPredicate;

/** Which characters a text column is sure to hold. */
public final class Repertoire {
  private Repertoire() {}

  /** The text, with a question mark for each other character. */
  public static String fit(Column column, String text) {
    String collation = column.collation();
    IntPredicate holds = of(collation == null ? "utf8mb4" : collation.replaceFirst("_.*", ""));
    int[] characters =
        text.codePoints()
            .map(c -> Character.getType(c) != Character.SURROGATE && holds.test(c) ? c : '?')
            .toArray();
    return new String(characters, 0, characters.length);
  }

  private static IntPredicate of(String charset) {
    return switch (charset) {
      case "utf8mb4", "utf16", "utf16le", "utf32", "binary" -> c -> true;
      case "utf8mb3", "utf8", "ucs2" -> Character::isBmpCodePoint;
      case "latin1" -> inJava("cp1252");
      case "latin2", "cp1250", "cp1251" -> inJava(charset);
      case "swe7" -> c -> c < 127 && "@[\\]^`{|}~".indexOf(c) < 0;
      // Java's tables for the others may differ from MariaDB's.
      default -> c -> c < 127;
    };
  }

  private static IntPredicate inJava(String name) {
    var encoder = (Charset.isSupported(name) ? Charset.forName(name) : US_ASCII).newEncoder();
    return c -> Character.isBmpCodePoint(c) && encoder.canEncode((char) c);
  }
}
