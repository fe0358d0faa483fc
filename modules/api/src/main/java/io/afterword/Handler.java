package io.afterword;

/** A handler that may block. It is interrupted when its time-out passes. */
@FunctionalInterface
public non-sealed interface Handler<T> extends TriggerHandler<T> {
  Outcome handle(Change<T> change) throws Exception;
}
