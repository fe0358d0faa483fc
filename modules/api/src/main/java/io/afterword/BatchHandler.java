package io.afterword;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** A handler for a service with a bulk endpoint. It may block. A batch has one change per row. */
@FunctionalInterface
public non-sealed interface BatchHandler<T> extends TriggerHandler<T> {
  /** Returns one outcome for each change, in the same order. */
  List<Outcome> handle(List<Change<T>> changes) throws Exception;

  /** The form that the engine calls. Override it to wait for the service without a thread. */
  default CompletionStage<List<Outcome>> handleAsync(List<Change<T>> changes) throws Exception {
    return CompletableFuture.completedFuture(handle(changes));
  }
}
