package io.afterword.webhook;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import org.jspecify.annotations.Nullable;

/** The threads that all of a JVM's webhooks share. They stop when the last user lets go. */
final class EventLoops {
  private static @Nullable Vertx shared;
  private static int users;

  private EventLoops() {}

  static synchronized Vertx acquire() {
    if (shared == null) {
      shared =
          Vertx.vertx(
              new VertxOptions()
                  .setEventLoopPoolSize(Runtime.getRuntime().availableProcessors())
                  .setUseDaemonThread(true)
                  .setFileSystemOptions(
                      new FileSystemOptions()
                          .setFileCachingEnabled(false)
                          .setClassPathResolvingEnabled(false)));
    }
    users++;
    return shared;
  }

  static synchronized void release() {
    users--;
    if (users == 0) {
      requireNonNull(shared).close();
      shared = null;
    }
  }
}
