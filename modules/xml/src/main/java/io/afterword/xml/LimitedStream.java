package io.afterword.xml;

import java.io.IOException;
import java.io.InputStream;

/** Fails once a document has passed its size limit. */
final class LimitedStream extends BlockStream {
  private final InputStream source;
  private final long limit;
  private long count;

  LimitedStream(InputStream source, long limit) {
    this.source = source;
    this.limit = limit;
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    int read = source.read(buffer, offset, length);
    count += Math.max(read, 0);
    if (count > limit) {
      throw new TooLarge(limit);
    }
    return read;
  }

  static final class TooLarge extends IOException {
    private static final long serialVersionUID = 1;

    TooLarge(long limit) {
      super("the document is larger than %d bytes; raise maxDocumentBytes".formatted(limit));
    }
  }
}
