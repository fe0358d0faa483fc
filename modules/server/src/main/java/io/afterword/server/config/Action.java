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
  private static final List<String> KINDS = List.of("webhook", "sql", "xml");

  /** Reads whichever handler a trigger or a subscriber has. */
  static Optional<Action> read(Section owner) {
    List<String> given = KINDS.stream().filter(owner::has).toList();
    owner.check(
        given.size() == 1,
        "",
        "expected one of webhook, sql and xml, found "
            + (given.isEmpty() ? "none" : String.join(" and ", given)));
    return given.stream()
        .map(
            kind ->
                switch (kind) {
                  case "webhook" -> WebhookBlock.read(owner.section(kind), owner.has("batch"));
                  case "sql" -> owner.attempt(kind, () -> sql(owner.texts(kind)));
                  default -> XmlBlock.read(owner.section(kind));
                })
        .toList()
        .stream()
        .flatMap(Optional::stream)
        .findFirst();
  }

  private static Action sql(List<String> statements) {
    SqlHandler handler = SqlHandler.of(statements);
    return new Action(handler, handler.reads(), handler.writes(), false);
  }

  void close() {
    if (handler instanceof Webhook webhook) {
      webhook.close();
    } else if (handler instanceof BatchWebhook webhook) {
      webhook.close();
    }
  }
}
