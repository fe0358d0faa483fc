package io.afterword.webhook;

import io.afterword.AsyncHandler;
import io.afterword.Change;
import io.afterword.Outcome;
import io.afterword.Row;
import io.afterword.internal.ReplyMemory;
import java.util.List;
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
  Webhook(Service service, WriteBack writeBack) {
    super(service, writeBack);
  }

  /** Starts a webhook for a URL, whose path and query may hold placeholders. */
  public static WebhookBuilder to(String url) {
    return new WebhookBuilder(url);
  }

  /** Calls the service. Cancelling the result aborts the request. */
  @Override
  public CompletableFuture<Outcome> handle(Change<Row> change) {
    try {
      return service.call(
          service.template().render(List.of(change)),
          ReplyMemory.of(change),
          reply -> writeBack.outcome(change, readsReply ? reply.json() : Json.MAPPER.missingNode()),
          outcome -> outcome);
    } catch (EarlyOutcome early) {
      return CompletableFuture.completedFuture(early.outcome());
    }
  }
}
