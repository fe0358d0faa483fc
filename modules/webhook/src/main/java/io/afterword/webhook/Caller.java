package io.afterword.webhook;

import static java.util.Objects.requireNonNullElse;

import io.afterword.Change;
import io.afterword.Row;
import io.afterword.internal.ReplyMemory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;

/**
 * Who waits for a reply.
 *
 * @param result aborts the request if it completes before the reply does
 */
record Caller(CompletableFuture<?> result, ReplyMemory memory, CallContext context) {

  /**
   * Starts work on a change. Completing the result from outside, as a cancellation does, aborts it.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // the callback completes the result on every path
  static <T> CompletableFuture<T> start(
      Change<Row> change, CallContext context, Function<Caller, CompletableFuture<T>> work) {
    CompletableFuture<T> result = new CompletableFuture<>();
    work.apply(new Caller(result, ReplyMemory.of(change), context))
        .whenComplete(
            (value, failure) -> {
              if (failure == null) {
                result.complete(value);
              } else {
                result.completeExceptionally(
                    failure instanceof CompletionException
                        ? requireNonNullElse(failure.getCause(), failure)
                        : failure);
              }
            });
    return result;
  }
}
