package io.afterword.core.internal.delivery;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Handlers' SQL that is yet to be closed. An engine that stops drops the changes that hold it. */
public final class OpenWork {
  private static final Logger LOG = LoggerFactory.getLogger(OpenWork.class);

  private final Map<Delivery, AutoCloseable> open = new ConcurrentHashMap<>();
  private volatile boolean ended;

  /** Closes the work when its change leaves the delivery stages, or at the end. */
  void add(Delivery delivery, AutoCloseable work) {
    open.put(delivery, work);
    delivery.claims.onRelease(() -> release(delivery));
    if (ended) {
      release(delivery);
    }
  }

  /** No work is running, and none will. */
  public void end() {
    ended = true;
    open.keySet().forEach(this::release);
  }

  private void release(Delivery delivery) {
    AutoCloseable work = open.remove(delivery);
    if (work != null) {
      close(work);
    }
  }

  static void close(AutoCloseable work) {
    try {
      work.close();
    } catch (Exception e) {
      LOG.warn("Closing a transaction's work failed", e);
    }
  }
}
