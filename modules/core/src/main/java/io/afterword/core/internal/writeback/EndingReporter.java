package io.afterword.core.internal.writeback;

import io.afterword.Row;
import io.afterword.core.Listener;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.delivery.Delivery;
import io.afterword.core.internal.delivery.Images;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.trigger.Listeners;
import io.afterword.core.internal.util.Micros;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports committed endings to the log and to listeners. */
public record EndingReporter(Definition definition, Listeners listeners, Images images) {
  private static final Logger LOG = LoggerFactory.getLogger(EndingReporter.class);

  public void announce(List<Delivery> ended, Instant began) {

    for (Delivery delivery : ended) {
      if (delivery.status == RunStatus.DEAD) {
        LOG.warn(
            "Change {} of trigger {} for key {} is a dead letter: {}",
            delivery.change.id(),
            definition.name(),
            delivery.key.text(),
            delivery.summary);
        listeners.each(listener -> listener.deadLetter(definition.name(), ending(delivery)));
      }
    }
    if (!listeners.all().isEmpty() && !ended.isEmpty()) {
      List<Listener.Ending> endings =
          ended.stream().filter(Delivery::leavesRun).map(this::ending).toList();
      listeners.each(listener -> listener.committed(definition.name(), endings, began));
    }
  }

  private Listener.Ending ending(Delivery delivery) {
    return new Listener.Ending() {
      @Override
      public String changeId() {
        return delivery.change.id();
      }

      @Override
      public Row key() {
        return images.key(delivery);
      }

      @Override
      public RunStatus status() {
        return delivery.status;
      }

      @Override
      public @Nullable String summary() {
        return delivery.summary;
      }

      @Override
      public Instant capturedAt() {
        return Micros.instant(delivery.change.capturedAt());
      }
    };
  }
}
