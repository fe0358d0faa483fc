package io.afterword.bench;

import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

final class Writers {
  private Writers() {}

  /** Runs a writer on so many threads at once, and waits for them. */
  static void together(int threads, Runnable writer) {
    Stream.generate(() -> CompletableFuture.runAsync(writer, task -> new Thread(task).start()))
        .limit(threads)
        .toList()
        .forEach(CompletableFuture::join);
  }
}
