package io.afterword.core.internal.akka;

import io.afterword.core.internal.mailbox.Mailroom;

/** Decides on which node each mailbox runs. */
public interface Placement extends AutoCloseable {
  /** Starts those of a trigger's mailboxes that are not running. Called at every heartbeat. */
  void ensure(Mailroom mailroom);

  /** Whether every mailbox of the trigger that belongs on this node is running. */
  boolean isComplete(Mailroom mailroom);

  /** Whether its actors have ended for good. */
  default boolean hasDied() {
    return false;
  }

  /** Stops every actor at once. */
  @Override
  void close();
}
