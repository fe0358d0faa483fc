package io.afterword.webhook;

import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.core.DeadLetterAlert;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/**
 * Sends alerts about dead letters to a web service.
 *
 * <pre>{@code
 * builder.alert(
 *     Webhook.to("https://chat.example.com/hook")
 *         .jsonBody("{\"text\": \"{{change.count}} failed: {{change.error}}\"}")
 *         .buildAlert());
 * }</pre>
 */
public final class AlertWebhook implements DeadLetterAlert.Sender, AutoCloseable {
  static final String DEFAULT_BODY =
      """
      {"trigger": "{{change.trigger}}", "table": "{{change.table}}", "count": "{{change.count}}",
       "id": "{{change.id}}", "key": "{{change.key}}", "operation": "{{change.operation}}",
       "error": "{{change.error}}", "failedAt": "{{change.failed-at}}"}
      """;

  private final Endpoint endpoint;

  AlertWebhook(Endpoint endpoint) {
    this.endpoint = endpoint;
  }

  /**
   * @throws IOException unless the reply is a success, or a rule says that it is done
   */
  @Override
  public void send(DeadLetterAlert alert) throws IOException, InterruptedException {
    Change<Row> change =
        Change.builder(alert.operation(), Row.of(Map.of()))
            .trigger(alert.trigger())
            .table(alert.table())
            .build();
    TemplateValues values =
        new TemplateValues(change, alert.id(), endpoint.secrets(), Map.of(), Map.of(), "", alert);
    CompletableFuture<Outcome> call =
        Caller.start(change, CallContext.ENGINE, caller -> call(values, caller));
    try {
      Outcome outcome = call.get();
      if (!(outcome instanceof Outcome.Done)) {
        throw new IOException(outcome.summary());
      }
    } catch (ExecutionException e) {
      throw new IOException(e.getMessage(), e.getCause());
    } finally {
      call.cancel(true);
    }
  }

  private CompletableFuture<Outcome> call(TemplateValues values, Caller caller) {
    return CompletableFuture.completedFuture(List.of(values))
        .thenCompose(one -> endpoint.call(one, Map.of(), caller))
        .thenApply(reply -> Outcome.done())
        .exceptionally(EarlyOutcome::of);
  }

  @Override
  public void close() {
    endpoint.service().transport().close();
  }
}
