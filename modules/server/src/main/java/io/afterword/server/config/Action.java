package io.afterword.server.config;

import io.afterword.Row;
import io.afterword.TriggerHandler;
import io.afterword.webhook.BatchWebhook;
import io.afterword.webhook.SqlHandler;
import io.afterword.webhook.Webhook;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A configured handler.
 *
 * @param reads the columns that it names
 * @param sendsRow whether it sends every captured column to a service
 */
record Action(
    TriggerHandler<Row> handler, Set<String> reads, Set<String> writes, boolean sendsRow) {
  static final List<String> KINDS = List.of("webhook", "steps", "sql", "xml");

  /** Reads whichever handler a trigger or a subscriber has. */
  static Optional<Action> read(Section owner) {
    List<String> given = KINDS.stream().filter(owner::has).toList();
    owner.check(
        given.size() == 1,
        "",
        "expected one of webhook, steps, sql and xml, found "
            + (given.isEmpty() ? "none" : String.join(" and ", given)));
    // Each is read, so that one pass finds the problems of all.
    return given.stream().flatMap(kind -> read(owner, kind).stream()).toList().stream().findFirst();
  }

  private static Optional<Action> read(Section owner, String kind) {
    return switch (kind) {
      case "webhook" -> WebhookBlock.webhookOf(owner);
      case "steps" -> WebhookBlock.stepsOf(owner);
      case "xml" -> XmlBlock.read(owner.section(kind));
      default ->
          owner
              .attempt(kind, () -> SqlHandler.of(owner.texts(kind)))
              .map(sql -> new Action(sql, sql.reads(), sql.writes(), false));
    };
  }

  void close() {
    if (handler instanceof Webhook webhook) {
      webhook.close();
    } else if (handler instanceof BatchWebhook webhook) {
      webhook.close();
    }
  }
}
