package io.afterword;

/** The work of one {@linkplain Change#step step}. */
@FunctionalInterface
public interface StepFunction<V> {
  /**
   * Makes the call.
   *
   * @param key the step's idempotency key: a UUID that stays the same on every attempt
   */
  V run(String key) throws Exception;
}
