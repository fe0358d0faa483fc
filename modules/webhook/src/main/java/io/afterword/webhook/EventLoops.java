package io.afterword.webhook;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import org.jspecify.annotations.Nullable;

/** The threads that all of a JVM's webhooks share. They stop when the last user lets go. */
final class EventLoops {
  private static @Nullable Vertx shared;
  private static int users;

  private EventLoops() {}

  static synchronized Vertx acquire() {
    if (shared == null) {
      VertxOptions options = new VertxOptions().setUseDaemonThread(true);
      options.setEventLoopPoolSize(Runtime.getRuntime().availableProcessors());
      options
          .getFileSystemOptions()
          .setFileCachingEnabled(false)
          .setClassPathResolvingEnabled(false);
      shared = Vertx.vertx(options);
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
