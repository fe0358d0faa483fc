package io.afterword.core.internal.holdup;

import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.operations.Holdup;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes one line when a holdup begins and one when it clears. */
final class HoldupLog {
  private static final Logger LOG = LoggerFactory.getLogger(HoldupLog.class);

  /** A new cause gets a line too, but causes can differ from row to row. */
  private static final long NEW_CAUSE_NANOS = Duration.ofMinutes(1).toNanos();

  private final Map<Topic, Line> logged = new HashMap<>();

  private record Line(String cause, long nanoTime) {}

  /** A holdup that is still reported has not cleared, though a lost database may hide it. */
  void update(Map<Topic, Holdup> current, Predicate<Topic> isReported) {
    long now = System.nanoTime();
    current.forEach(
        (topic, holdup) -> {
          Line last = logged.get(topic);
          if (last == null
              || (!last.cause().equals(holdup.cause())
                  && now - last.nanoTime() > NEW_CAUSE_NANOS)) {
            logged.put(topic, new Line(holdup.cause(), now));
            if (topic.kind().isProblem()) {
              LOG.error("Held up: {}", topic.label(holdup.message()));
            } else {
              LOG.warn("Held up: {}", topic.label(holdup.message()));
            }
          }
        });
    for (Topic topic :
        logged.keySet().stream().filter(each -> !current.containsKey(each)).toList()) {
      if (!isReported.test(topic)) {
        logged.remove(topic);
        LOG.info("Cleared: {}", topic.label(topic.kind().meaning()));
      }
    }
  }
}
