package io.afterword.messaging;

import io.afterword.Outcome;
import io.afterword.core.AfterwordBuilder;
import io.afterword.core.Trigger;
import io.afterword.core.TriggerSettings;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;

/** Turns a queue's subscribers into the engine's triggers. */
record Subscriptions(MessageQueue queue, Followers installed, Clock clock) {
  void addTo(AfterwordBuilder builder) {
    for (Subscriber subscriber : subscribers()) {
      String name = MessageQueue.trigger(queue.name(), subscriber.name);
      TriggerSettings settings = subscriber.settings;
      builder
          .trigger(
              Trigger.named(name)
                  .table(installed.table())
                  .columns("*")
                  .when(condition(subscriber))
                  .repeatable(subscriber.repeatable)
                  .handler(new Admission(queue.format, clock).guard(subscriber.handler)))
          .settings(
              name,
              settings
                  .orderBy(settings.orderBy().orElse("NEW.ordering_key"))
                  .priority(settings.priority().orElse("NEW.priority")));
    }
  }

  /**
   * An invalid message must become a dead letter even if it matches no rule. Once installed, the
   * checker stays, since a trigger that nobody runs would hold every message for ever.
   */
  private List<Subscriber> subscribers() {
    List<Subscriber> all = new ArrayList<>(queue.subscribers);
    if (all.isEmpty()) {
      return all;
    }
    boolean mayGoUnseen =
        !queue.format.equals(MessageFormat.text())
            && all.stream().noneMatch(subscriber -> subscriber.rule.isEmpty());
    if (mayGoUnseen
        || installed.names().contains(MessageQueue.trigger(queue.name(), MessageQueue.CHECKER))) {
      all.add(Subscriber.named(MessageQueue.CHECKER, change -> Outcome.done()));
    }
    return all;
  }

  /** The row with an id below zero is the table's sentinel, which a backfill would find. */
  private static String condition(Subscriber subscriber) {
    return "NEW.id > 0" + (subscriber.rule.isEmpty() ? "" : " AND (" + subscriber.rule + "\n)");
  }
}
