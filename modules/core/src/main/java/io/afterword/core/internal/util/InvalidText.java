package io.afterword.core.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CodingErrorAction;

/**
 * MariaDB stores some bytes that stand for no Unicode character. They are read as a mark, so that
 * the rest of the row, and its key above all, can still be told.
 */
public final class InvalidText {
  /** Half of a surrogate pair, which no valid text holds alone. */
  private static final char MARK = '\uD800';

  private static final char REPLACEMENT = 0xFFFD;

  private InvalidText() {}

  /** Decodes UTF-8, with a mark in place of what is not. */
  public static String marked(byte[] bytes) {
    // A decoder needs a buffer of twice the size, which large valid text is spared.
    String plain = new String(bytes, UTF_8);
    if (plain.indexOf(REPLACEMENT) < 0) {
      return plain;
    }
    try {
      return UTF_8
          .newDecoder()
          .onMalformedInput(CodingErrorAction.REPLACE)
          .replaceWith(String.valueOf(MARK))
          .decode(ByteBuffer.wrap(bytes))
          .toString();
    } catch (CharacterCodingException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Returns the text, or throws {@link IllegalArgumentException} if it has a mark. */
  public static String refuse(String column, String text) {
    if (text.indexOf(MARK) >= 0 && !UTF_8.newEncoder().canEncode(text)) {
      throw new IllegalArgumentException(
          "column "
              + column
              + " holds bytes that are no character of its character set; correct the value");
    }
    return text;
  }
}
