package io.afterword.xml;

import org.jspecify.annotations.Nullable;

/** The values of one row, and the place in the document where it starts. */
record ExtractedRow(@Nullable Object[] values, int line, int column) {
  private static final int OVERHEAD_PER_VALUE = 24;

  /** Roughly the characters that the row adds to a statement. */
  long size() {
    long size = 0;
    for (Object value : values) {
      size += OVERHEAD_PER_VALUE;
      if (value instanceof String text) {
        size += text.length();
      } else if (value instanceof byte[] bytes) {
        size += bytes.length;
      }
    }
    return size;
  }

  InvalidXmlException fault(String reason) {
    return new InvalidXmlException(line, column, reason);
  }
}
