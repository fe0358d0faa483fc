package io.afterword.core.spi.shared;

import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Makes Afterword's threads. */
public final class Threads {
  private Threads() {}

  public static ThreadFactory named(String duty) {
    AtomicInteger count = new AtomicInteger();
    return task -> {
      Thread thread = new Thread(task, "afterword-" + duty + "-" + count.incrementAndGet());
      thread.setDaemon(true);
      return thread;
    };
  }

  /**
   * Whether code that a package's class has called is inside {@link System#exit}.
   *
   * @param more the stacks of virtual threads, which the JVM does not list
   */
  public static boolean isExitingFrom(String packageName, Stream<StackTraceElement[]> more) {
    return Stream.concat(Thread.getAllStackTraces().values().stream(), more)
        .anyMatch(
            stack ->
                Arrays.stream(stack)
                    .dropWhile(frame -> !frame.getClassName().equals("java.lang.Shutdown"))
                    .anyMatch(frame -> frame.getClassName().startsWith(packageName)));
  }

  /** A thread for every task: virtual from Java 21 on, otherwise pooled. */
  public static ExecutorService forHandlers() {
    if (Runtime.version().feature() < 21) {
      return Executors.newCachedThreadPool(named("handler"));
    }
    try {
      return (ExecutorService)
          Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Java 21 has virtual threads", e);
    }
  }
}
