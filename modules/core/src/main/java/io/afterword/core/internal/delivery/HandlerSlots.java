package io.afterword.core.internal.delivery;

import java.util.concurrent.Semaphore;

/** The calls that one node may have in flight. Its services get free slots in order of asking. */
public final class HandlerSlots {
  private final int count;
  private final Semaphore free;

  public HandlerSlots(int count) {
    this.count = count;
    this.free = new Semaphore(count, true);
  }

  int count() {
    return count;
  }

  /** Waits for a slot; false if the engine stops first. */
  boolean acquire() {
    try {
      free.acquire();
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  void release() {
    free.release();
  }
}
