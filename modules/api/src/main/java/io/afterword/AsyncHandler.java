package io.afterword;

import java.util.concurrent.CompletionStage;

/** A handler that needs no thread while it waits. Its stage is cancelled at the time-out. */
@FunctionalInterface
public non-sealed interface AsyncHandler<T> extends TriggerHandler<T> {
  CompletionStage<Outcome> handle(Change<T> change) throws Exception;
}
