package io.afterword.core.operations;

import java.time.Instant;

/**
 * One thing that was stored for a change on its way to a result.
 *
 * @param content as its kind says. Timelines and dead letters show its first 2,000 characters, and
 *     a change that has ended keeps the first 200.
 */
public record StepEntry(Kind kind, String name, Instant storedAt, String content) {
  /** What it is. */
  public enum Kind {
    /** What was read from the database for the request. */
    LOOKUP,
    /** A step's value, as JSON. */
    STEP,
    /** The start of the wait for a callback. Its content is the instant at which that ends. */
    WAIT,
    /** A callback's body. */
    CALLBACK,
    /** A wait that ended with no callback. It has no content. */
    TIMEOUT
  }
}
