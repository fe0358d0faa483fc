package io.afterword.internal;

import io.afterword.Change;
import java.util.concurrent.Executor;

/** The engine's budget for replies, as one call reaches it. The engine's changes implement this. */
@FunctionalInterface
public interface ReplyMemory {
  /** For a call that no engine made. */
  ReplyMemory UNLIMITED = (bytes, executor, task) -> task.run();

  /**
   * Runs the task once there is room for a reply of this size. The room stays taken until the
   * call's outcome is committed or set aside. The wait does not count towards the time-out.
   */
  void whenRoom(long bytes, Executor executor, Runnable task);

  static ReplyMemory of(Change<?> change) {
    return change instanceof ReplyMemory memory ? memory : UNLIMITED;
  }
}
