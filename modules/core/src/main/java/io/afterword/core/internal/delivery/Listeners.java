package io.afterword.core.internal.delivery;

import io.afterword.core.Listener;
import java.util.List;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the log and the application's listeners what happened. A listener's error harms nothing.
 */
public record Listeners(List<Listener> all) {
  private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);

  void breakerChanged(String service, boolean open) {
    if (open) {
      LOG.warn("Service {} is unavailable; its changes wait, and probes go out", service);
    } else {
      LOG.info("Service {} is back", service);
    }
    each(listener -> listener.breakerChanged(service, open));
  }

  void each(Consumer<Listener> event) {
    for (Listener listener : all) {
      try {
        event.accept(listener);
      } catch (RuntimeException e) {
        LOG.error("A listener failed", e);
      }
    }
  }
}
