package io.afterword.core.operations;

import java.sql.Connection;

/**
 * Hands a service's later answer to the change that awaits it. A callback is stored when {@code
 * deliver} returns, and counts once, whether it comes early, twice or while no engine runs.
 *
 * <p>A body of more than {@link #MAX_BYTES} is refused with {@link IllegalArgumentException}.
 */
public interface Callbacks {
  /** The most bytes of UTF-8 in a body. */
  int MAX_BYTES = 256 << 10;

  /** What became of a callback. */
  enum Receipt {
    /** It is stored for the handler, which gets it unless it has gone on after a time-out. */
    ACCEPTED,
    /** An earlier one has been accepted, and this one is ignored. */
    REPEAT,
    /** The token is not one of ours, or its change has ended without a callback. */
    UNKNOWN
  }

  /** Whether a token is one of ours, even if its change has ended. Ask before parsing a body. */
  boolean isGenuine(String token);

  Receipt deliver(String token, String body);

  /** The same in the caller's transaction: the callback counts when, and if, that commits. */
  Receipt deliver(Connection connection, String token, String body);

  /**
   * Delivers by the service's own id for the work, which the handler gives to {@link
   * io.afterword.Outcome.AwaitCallback#reference}. A callback that no change awaits yet is kept for
   * one that will, and its receipt is {@code ACCEPTED}.
   *
   * @param name the callback's name
   */
  Receipt deliverByReference(String trigger, String name, String reference, String body);
}
