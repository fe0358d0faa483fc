package io.afterword.core.spi.shared;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What is sent to a queue. */
public record QueueMessage(
    String body,
    @Nullable String orderingKey,
    Duration delay,
    @Nullable Duration expiry,
    int priority) {
  /** The most characters of an ordering key. */
  public static final int MAX_KEY = 190;

  public QueueMessage {
    if (orderingKey != null && orderingKey.length() > MAX_KEY) {
      throw new IllegalArgumentException(
          "An ordering key has at most %s characters, found %s; use a digest of it"
              .formatted(MAX_KEY, orderingKey.length()));
    } else if (delay.isNegative() || (expiry != null && expiry.compareTo(delay) <= 0)) {
      throw new IllegalArgumentException(
          "Expected a delay of zero or more and an expiry above it, found delay %s and expiry %s"
              .formatted(delay, expiry));
    }
  }
}
