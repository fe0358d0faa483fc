package io.afterword.xml;

import java.io.CharConversionException;
import java.io.IOException;
import java.io.Reader;

/** Bounds what the parser reads for one event, since it buffers a name, tag or DTD whole. */
final class TokenLimit extends Reader {
  private static final int MAX_CHARACTERS = 8_000_000;

  private final Reader source;
  private long count;

  TokenLimit(Reader source) {
    this.source = source;
  }

  void nextToken() {
    count = 0;
  }

  @Override
  public int read(char[] buffer, int offset, int length) throws IOException {
    if (count > MAX_CHARACTERS) {
      throw new CharConversionException(
          "a tag, comment, instruction or DTD is longer than " + MAX_CHARACTERS + " characters");
    }
    int read = source.read(buffer, offset, length);
    count += Math.max(read, 0);
    return read;
  }

  /** The source is its owner's to close. */
  @Override
  public void close() {}
}
