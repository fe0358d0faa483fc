package io.afterword.core.internal.writeback;

import io.afterword.Row;
import io.afterword.core.Listener;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.guard.Ruling;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.ImageDecoder;
import io.afterword.core.internal.trigger.Listeners;
import io.afterword.core.internal.util.Micros;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports committed endings to the log and to listeners. */
public record EndingReporter(String trigger, Listeners listeners, ImageDecoder images) {
  private static final Logger LOG = LoggerFactory.getLogger(EndingReporter.class);

  /** The verdicts are in the order of the batch. */
  public void report(List<FinishedChange> batch, List<Verdict> verdicts, Instant began) {
    List<Listener.Ending> endings = new ArrayList<>();

    for (int i = 0; i < batch.size(); i++) {
      FinishedChange change = batch.get(i);
      if (verdicts.get(i) instanceof Verdict.Ended ended) {
        if (ended.status() == RunStatus.DEAD) {
          LOG.warn(
              "Change {} of trigger {} for key {} is a dead letter: {}",
              change.candidate().change().id(),
              trigger,
              change.candidate().key().text(),
              ended.summary());
          listeners.each(listener -> listener.deadLetter(trigger, view(change, ended)));
        }
        if (change.leavesRun() && !listeners.all().isEmpty()) {
          endings.add(view(change, ended));
        }
      }
    }
    if (verdicts.stream().anyMatch(Verdict.Ended.class::isInstance)) {
      listeners.each(
          listener -> listener.committed(trigger, Collections.unmodifiableList(endings), began));
    }
  }

  private Listener.Ending view(FinishedChange finished, Verdict.Ended ended) {
    Captured change = finished.candidate().change();
    Ruling ruling = finished.ruling();
    RowKey key = ruling == null ? finished.candidate().key() : ruling.key();
    return new Listener.Ending() {
      @Override
      public String changeId() {
        return change.id();
      }

      @Override
      public Row key() {
        return images.decode(key);
      }

      @Override
      public RunStatus status() {
        return ended.status();
      }

      @Override
      public @Nullable String summary() {
        return ended.summary();
      }

      @Override
      public Instant capturedAt() {
        return Micros.instant(change.capturedAt());
      }
    };
  }
}
