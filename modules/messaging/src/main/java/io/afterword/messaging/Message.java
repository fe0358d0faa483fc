package io.afterword.messaging;

import static java.util.Objects.requireNonNull;

import io.afterword.Change;
import io.afterword.Row;
import io.afterword.core.spi.shared.QueueMessage;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A message to send. It is immutable: each method with an argument returns a changed copy. */
public final class Message {
  final QueueMessage content;

  private Message(
      String body, @Nullable String key, Duration delay, @Nullable Duration expiry, int priority) {
    content = new QueueMessage(body, key, delay, expiry, priority);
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
    return new Message(
        content.body(), requireNonNull(key), content.delay(), content.expiry(), content.priority());
  }

  /** No subscriber gets the message sooner than this after it is sent. */
  public Message delay(Duration delay) {
    return new Message(
        content.body(), content.orderingKey(), delay, content.expiry(), content.priority());
  }

  /** No subscriber is called with the message later than this after it is sent. */
  public Message expiry(Duration expiry) {
    requireNonNull(expiry);
    return new Message(
        content.body(), content.orderingKey(), content.delay(), expiry, content.priority());
  }

  /** Higher values go first; 0 by default. */
  public Message priority(int priority) {
    return new Message(
        content.body(), content.orderingKey(), content.delay(), content.expiry(), priority);
  }
}
