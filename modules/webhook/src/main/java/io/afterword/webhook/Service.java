package io.afterword.webhook;

import io.afterword.Outcome;
import io.afterword.internal.ReplyMemory;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Calls the service and decides what its status means for the changes. */
record Service(
    RequestTemplate template,
    Credentials credentials,
    Transport transport,
    @Nullable ErrorText errorText) {
  /**
   * Makes one call. Completing the result from outside, as a cancellation does, aborts it.
   *
   * @param onSuccess reads a 2xx reply
   * @param onEarly gives all the changes one outcome
   */
  @SuppressWarnings("FutureReturnValueIgnored") // the callback completes the result on every path
  <T> CompletableFuture<T> call(
      Request request,
      ReplyMemory memory,
      Function<Reply, T> onSuccess,
      Function<Outcome, T> onEarly) {
    CompletableFuture<T> result = new CompletableFuture<>();
    credentials
        .send(transport, request, new Caller(result, memory))
        .thenApply(answer -> onSuccess.apply(accepted(answer)))
        .whenComplete(
            (value, failure) -> {
              Throwable cause =
                  failure instanceof CompletionException ? failure.getCause() : failure;
              if (cause == null) {
                result.complete(value);
              } else if (cause instanceof EarlyOutcome early) {
                result.complete(onEarly.apply(early.outcome()));
              } else {
                result.completeExceptionally(cause);
              }
            });
    return result;
  }

  private Reply accepted(Credentials.Answer answer) {
    Reply reply = answer.reply();
    if (reply.succeeded()) {
      return reply;
    }
    int status = reply.status();
    String quoted = errorText == null ? "" : errorText.of(answer);
    String reason = "HTTP " + status + " from " + template.url() + quoted;
    if (status == 401 || status == 429 || status == 503 || (status == 407 && transport.proxied())) {
      throw EarlyOutcome.unavailable(reason, reply.pause());
    } else if (status == 408 || status / 100 == 5) {
      throw new CompletionException(new IOException(reason));
    } else if (status / 100 == 3) {
      throw EarlyOutcome.fail(reason + "; redirects are not followed, so set url to the final one");
    }
    throw EarlyOutcome.fail(reason);
  }
}
