package io.afterword.webhook;

import io.afterword.AsyncHandler;
import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A handler that calls a web service for each change and writes the reply back. It needs no thread
 * while it waits, and sets no time-out or concurrency of its own: those are the trigger's.
 *
 * <pre>{@code
 * Webhook geocoder =
 *     Webhook.to("https://maps.example.com/find?q={{street}}")
 *         .method("GET")
 *         .writeBack("lat", "/location/lat")
 *         .build();
 * }</pre>
 */
public final class Webhook extends ServiceHandler implements AsyncHandler<Row> {
  /** Empty for one call with no callback, which stores nothing. */
  final List<WebhookStep> steps;

  Webhook(Endpoint endpoint) {
    super(List.of(endpoint));
    steps = endpoint.callback() == null ? List.of() : List.of(WebhookStep.alone(endpoint));
  }

  Webhook(List<WebhookStep> steps) {
    super(steps.stream().map(WebhookStep::endpoint).toList());
    this.steps = steps;
  }

  /** Starts a webhook for a URL, whose path and query may hold placeholders. */
  public static WebhookBuilder to(String url) {
    Url parsed = Url.parse("url", Credentials.required("url", url));
    return new WebhookBuilder(() -> parsed, null);
  }

  /** The same for a URL that is itself a secret, as a chat service's is. It has no placeholders. */
  public static WebhookBuilder to(Secret url) {
    return new WebhookBuilder(url.as("url", Url::fixed), url);
  }

  /** Starts a webhook that makes several calls in turn for each change. */
  public static StepsBuilder steps() {
    return new StepsBuilder();
  }

  /** Calls the service. Cancelling the result aborts the request. */
  @Override
  public CompletableFuture<Outcome> handle(Change<Row> change) {
    return handle(change, CallContext.ENGINE);
  }

  @Override
  CompletableFuture<Outcome> handle(Change<Row> change, CallContext context) {
    return Caller.start(
        change,
        context,
        caller ->
            (steps.isEmpty() ? call(change, caller) : new StepRun(steps, change, caller).start())
                .exceptionally(EarlyOutcome::of));
  }

  private CompletableFuture<Outcome> call(Change<Row> change, Caller caller) {
    Endpoint endpoint = endpoints.get(0);
    Map<String, String> headers = endpoint.service().template().askCallHeaders();
    return endpoint
        .values(change, caller.context())
        .thenCompose(
            values -> {
              StepGuard.checkNames(change, steps);
              return endpoint
                  .call(List.of(values), headers, caller)
                  .thenApply(reply -> endpoint.writeBack().outcome(values.withReply(reply)));
            });
  }
}
