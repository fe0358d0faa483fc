package io.afterword.webhook;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A reply's body, until it is decoded. Bodies that do not fit into the memory that all of a JVM's
 * webhooks share go to a temporary file, so a reply that stalls keeps no other from arriving.
 */
final class ReplyBuffer {
  /** A body this small costs less than its connection, and is not counted. */
  static final int FREE_BYTES = 2048;

  private static final long SHARED_BYTES = Runtime.getRuntime().maxMemory() / 32;
  private static final int READ_BYTES = 64 * 1024;
  private static final AtomicLong USED = new AtomicLong();

  private ByteArrayOutputStream memory = new ByteArrayOutputStream(0);
  private @Nullable FileChannel file;
  private int size;
  private long counted;
  private boolean closed;

  synchronized int size() {
    return size;
  }

  synchronized void append(byte[] chunk) throws IOException {
    if (closed) {
      return;
    }
    size += chunk.length;
    if (file == null && (size <= FREE_BYTES || count(chunk.length))) {
      memory.write(chunk);
      return;
    } else if (file == null) {
      file =
          FileChannel.open(
              Files.createTempFile("afterword-reply", null), READ, WRITE, DELETE_ON_CLOSE);
      Channels.newOutputStream(file).write(memory.toByteArray());
      freeMemory();
    }
    Channels.newOutputStream(file).write(chunk);
  }

  /** Reads a file in pieces, since the JDK keeps a native buffer as large as the largest read. */
  synchronized byte[] bytes() throws IOException {
    if (file == null) {
      return memory.toByteArray();
    }
    byte[] bytes = new byte[size];
    InputStream in = Channels.newInputStream(file.position(0));
    for (int at = 0; at < size; at += READ_BYTES) {
      in.readNBytes(bytes, at, Math.min(READ_BYTES, size - at));
    }
    return bytes;
  }

  synchronized void close() {
    closed = true;
    freeMemory();
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException nothingIsLost) {
      // The file was only a copy, and the system removes it.
    }
  }

  private boolean count(int bytes) {
    counted += bytes;
    return USED.addAndGet(bytes) <= SHARED_BYTES;
  }

  private void freeMemory() {
    if (counted > 0) {
      USED.addAndGet(-counted);
      counted = 0;
      memory = new ByteArrayOutputStream(0);
    }
  }
}
