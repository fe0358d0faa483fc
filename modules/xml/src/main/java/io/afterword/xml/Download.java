package io.afterword.xml;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.afterword.internal.ContentType;
import java.io.IOException;
import java.io.InputStream;
import java.io.UnsupportedEncodingException;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A private copy of a document. On Unix its file has no name, so even a crash leaves nothing. */
final class Download implements AutoCloseable {
  private final FileChannel file;
  private final long limit;
  private final Runnable progress;
  private final AtomicLong size = new AtomicLong();
  private volatile @Nullable String contentType;

  Download(Path directory, long limit, Runnable progress) throws IOException {
    this.limit = limit;
    this.progress = progress;
    file =
        FileChannel.open(
            Files.createTempFile(directory, "afterword", ".xml"), READ, WRITE, DELETE_ON_CLOSE);
  }

  void append(ByteBuffer bytes) throws IOException {
    size.addAndGet(bytes.remaining());
    if (isTooLarge()) {
      throw new LimitedStream.TooLarge(limit);
    }
    while (bytes.hasRemaining()) {
      file.write(bytes);
    }
    progress.run();
  }

  boolean isTooLarge() {
    return size.get() > limit;
  }

  /** Appends a response's body, taking no more than the disk can keep up with. */
  HttpResponse.BodySubscriber<@Nullable Void> subscriber(HttpResponse.ResponseInfo head) {
    contentType = head.headers().firstValue("Content-Type").orElse(null);
    return new Body();
  }

  /** The charset that the server named. Some name "binary", which says nothing. */
  @Nullable Charset charset() {
    try {
      return ContentType.charset(contentType).orElse(null);
    } catch (UnsupportedEncodingException e) {
      return null;
    }
  }

  /** Reads from the start, whatever an earlier reader is still doing. */
  InputStream read() {
    return new BlockStream() {
      private long position;

      @Override
      public int read(byte[] buffer, int offset, int length) throws IOException {
        int read = file.read(ByteBuffer.wrap(buffer, offset, length), position);
        position += Math.max(read, 0);
        return read;
      }

      /** Unzipping relies on this to find the further members of a gzip file. */
      @Override
      public int available() throws IOException {
        return (int) Math.min(Integer.MAX_VALUE, file.size() - position);
      }
    };
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private final class Body implements HttpResponse.BodySubscriber<@Nullable Void> {
    private final CompletableFuture<@Nullable Void> done = new CompletableFuture<>();
    private Flow.@Nullable Subscription subscription;

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      this.subscription = subscription;
      subscription.request(1);
    }

    @Override
    public void onNext(List<ByteBuffer> buffers) {
      try {
        for (ByteBuffer buffer : buffers) {
          append(buffer);
        }
        requireNonNull(subscription).request(1);
      } catch (IOException e) {
        done.completeExceptionally(e);
        requireNonNull(subscription).cancel();
      }
    }

    @Override
    public void onError(Throwable failure) {
      done.completeExceptionally(failure);
    }

    @Override
    public void onComplete() {
      done.complete(null);
    }

    @Override
    public CompletionStage<@Nullable Void> getBody() {
      return done;
    }
  }
}
