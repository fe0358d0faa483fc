package io.afterword.core.internal.mailbox;

/** An amount of changes, bounded by number and by bytes. */
public record Capacity(int count, long bytes) {
  static final Capacity NONE = new Capacity(0, 0);

  Capacity scaled(double factor) {
    return new Capacity((int) Math.ceil(count * factor), (long) (bytes * factor));
  }

  Capacity minus(int otherCount, long otherBytes) {
    return new Capacity(Math.max(0, count - otherCount), Math.max(0, bytes - otherBytes));
  }

  Capacity atMost(Capacity other) {
    return new Capacity(Math.min(count, other.count), Math.min(bytes, other.bytes));
  }

  boolean covers(Capacity other) {
    return count >= other.count && bytes >= other.bytes;
  }

  boolean isEmpty() {
    return count == 0 || bytes == 0;
  }
}
