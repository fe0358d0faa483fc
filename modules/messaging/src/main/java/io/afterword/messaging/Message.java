package io.afterword.messaging;

import static java.util.Objects.requireNonNull;

import io.afterword.Change;
import io.afterword.Row;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A message to send. It is immutable: each method with an argument returns a changed copy. */
public final class Message {
  static final int MAX_KEY = 190;

  final String body;
  final @Nullable String orderingKey;
  final Duration delay;
  final @Nullable Duration expiry;
  final int priority;

  private Message(
      String body,
      @Nullable String orderingKey,
      Duration delay,
      @Nullable Duration expiry,
      int priority) {
    if (orderingKey != null && orderingKey.length() > MAX_KEY) {
      throw new IllegalArgumentException(
          "An ordering key has at most %s characters, found %s; use a digest of it"
              .formatted(MAX_KEY, orderingKey.length()));
    } else if (delay.isNegative() || (expiry != null && expiry.compareTo(delay) <= 0)) {
      throw new IllegalArgumentException(
          "Expected a delay of zero or more and an expiry above it, found delay %s and expiry %s"
              .formatted(delay, expiry));
    }
    this.body = body;
    this.orderingKey = orderingKey;
    this.delay = delay;
    this.expiry = expiry;
    this.priority = priority;
  }

  /** A message of text, JSON or XML. */
  public static Message of(String body) {
    return new Message(requireNonNull(body, "body"), null, Duration.ZERO, null, 0);
  }

  /** The text of the message that a subscriber was given. */
  public static String body(Change<Row> change) {
    return requireNonNull(change.row().get("body", String.class));
  }

  /** A subscriber gets the messages of one key one at a time, in the order of sending. */
  public Message orderingKey(String key) {
    return new Message(body, requireNonNull(key), delay, expiry, priority);
  }

  /** No subscriber gets the message sooner than this after it is sent. */
  public Message delay(Duration delay) {
    return new Message(body, orderingKey, delay, expiry, priority);
  }

  /** No subscriber is called with the message later than this after it is sent. */
  public Message expiry(Duration expiry) {
    return new Message(body, orderingKey, delay, requireNonNull(expiry), priority);
  }

  /** Higher values go first; 0 by default. */
  public Message priority(int priority) {
    return new Message(body, orderingKey, delay, expiry, priority);
  }
}
