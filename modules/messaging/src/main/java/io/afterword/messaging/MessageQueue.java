package io.afterword.messaging;

import static java.util.Objects.requireNonNull;

import io.afterword.core.spi.QueueStorage;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** The definition of a queue. It is immutable: each method with an argument returns a copy. */
public final class MessageQueue {

  private static final int MAX_TRIGGER_NAME = 40;

  private final String name;
  final MessageFormat format;
  final Duration retention;
  final List<Subscriber> subscribers;

  private MessageQueue(
      String name, MessageFormat format, Duration retention, List<Subscriber> subscribers) {
    this.name = name;
    this.format = format;
    this.retention = retention;
    this.subscribers = subscribers;
  }

  public static MessageQueue named(String name) {
    return new MessageQueue(
        Names.check("queue", name), MessageFormat.text(), Duration.ofDays(1), List.of());
  }

  /** In lower case. */
  public String name() {
    return name;
  }

  public MessageQueue format(MessageFormat format) {
    return new MessageQueue(name, requireNonNull(format), retention, subscribers);
  }

  /** How long after its sending a handled message stays in the table; a day by default. */
  public MessageQueue retention(Duration retention) {
    if (retention.isNegative()) {
      throw refusal("retention must not be negative, found " + retention);
    }
    return new MessageQueue(name, format, retention, subscribers);
  }

  /** Adds a subscriber. */
  public MessageQueue subscriber(Subscriber subscriber) {
    if (subscriber.name.equals(QueueStorage.CHECKER)
        || subscribers.stream().anyMatch(other -> other.name.equals(subscriber.name))) {
      throw refusal("the subscriber name " + subscriber.name + " is taken; rename it");
    } else if (QueueStorage.trigger(name, subscriber.name).length() > MAX_TRIGGER_NAME) {
      throw refusal(
          "its name and subscriber %s's may have %s characters together; shorten one"
              .formatted(subscriber.name, MAX_TRIGGER_NAME - 1));
    }
    return new MessageQueue(
        name,
        format,
        retention,
        Stream.concat(subscribers.stream(), Stream.of(subscriber)).toList());
  }

  private IllegalArgumentException refusal(String problem) {
    return new IllegalArgumentException("queue " + name + ": " + problem);
  }
}
