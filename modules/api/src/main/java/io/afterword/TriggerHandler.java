package io.afterword;

/**
 * The code that a change activates. Every kind is called concurrently for different rows, never for
 * two changes of one row at once, and outside any transaction. A call can repeat after a crash or a
 * time-out, so pass {@link Change#id()} to the service as its idempotency key.
 *
 * <p>An exception uses one attempt and the change is retried, except that a refused connection
 * counts as {@link Outcome#unavailable(String)}.
 *
 * @param <T> the entity type, or {@link Row}
 */
public sealed interface TriggerHandler<T> permits Handler, AsyncHandler, BatchHandler {}
