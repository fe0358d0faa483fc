package io.afterword.messaging;

import io.afterword.core.operations.TriggerStatus;
import java.util.List;

/**
 * One queue now.
 *
 * @param format as in {@link MessageFormat#name()}
 * @param subscribers the status of each subscriber's trigger, which is named {@code
 *     QUEUE-SUBSCRIBER}
 */
public record QueueStatus(
    String name, String format, boolean stopped, List<TriggerStatus> subscribers) {
  /** How many messages wait for the subscriber that is furthest behind. */
  public long depth() {
    return subscribers.stream().mapToLong(TriggerStatus::pending).max().orElse(0);
  }

  /** The dead letters of all subscribers. */
  public long dead() {
    return subscribers.stream().mapToLong(TriggerStatus::dead).sum();
  }
}
