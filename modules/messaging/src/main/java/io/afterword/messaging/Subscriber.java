package io.afterword.messaging;

import static java.util.Objects.requireNonNull;

import io.afterword.Handler;
import io.afterword.Row;
import io.afterword.TriggerHandler;
import io.afterword.core.DeadLetterAlert;
import io.afterword.core.TriggerSettings;
import io.afterword.core.spi.QueueStorage;
import org.jspecify.annotations.Nullable;

/**
 * A named receiver of a queue's messages. It runs as the trigger {@code QUEUE-NAME}, whose rows
 * have the columns {@code id}, {@code body}, {@code ordering_key}, {@code priority}, {@code
 * sent_at}, {@code due_at} and {@code expires_at}. It is immutable: each method returns a changed
 * copy.
 */
public final class Subscriber {
  final String name;
  final TriggerHandler<Row> handler;
  final String rule;
  final TriggerSettings settings;
  final boolean repeatable;
  final DeadLetterAlert.@Nullable Sender alert;

  private Subscriber(
      String name,
      TriggerHandler<Row> handler,
      String rule,
      TriggerSettings settings,
      boolean repeatable,
      DeadLetterAlert.@Nullable Sender alert) {
    this.name = name;
    this.handler = handler;
    this.rule = rule;
    this.settings = settings;
    this.repeatable = repeatable;
    this.alert = alert;
  }

  /** A subscriber whose handler may block; this form takes a lambda. */
  public static Subscriber named(String name, Handler<Row> handler) {
    return withHandler(name, handler);
  }

  /** A subscriber with a handler of any kind. */
  public static Subscriber withHandler(String name, TriggerHandler<Row> handler) {
    return new Subscriber(
        Names.check("subscriber", name),
        requireNonNull(handler, "handler"),
        "",
        TriggerSettings.defaults(),
        false,
        null);
  }

  /** A SQL condition on {@code NEW}, such as {@code JSON_VALUE(NEW.body, '$.total') > 100}. */
  public Subscriber when(String rule) {
    if (!rule.isBlank()) {
      try {
        // It is combined with conditions of ours, so it must be closed by itself.
        QueueStorage.checkRule(rule);
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(
            "subscriber " + name + ": when is not one SQL expression: " + e.getMessage(), e);
      }
    }
    return new Subscriber(name, handler, rule.strip(), settings, repeatable, alert);
  }

  /** Unless they say otherwise, order and priority are the messages' own. */
  public Subscriber settings(TriggerSettings settings) {
    return new Subscriber(name, handler, rule, requireNonNull(settings), repeatable, alert);
  }

  /** Whether handling a message again is safe, which replay needs. */
  public Subscriber repeatable(boolean repeatable) {
    return new Subscriber(name, handler, rule, settings, repeatable, alert);
  }

  /** Has the sender told of its dead letters. */
  public Subscriber alert(DeadLetterAlert.Sender sender) {
    return new Subscriber(name, handler, rule, settings, repeatable, requireNonNull(sender));
  }
}
