package io.afterword.core.internal.mailbox;

import java.util.Optional;

/** Decides on which node each mailbox runs. */
public interface Placement extends AutoCloseable {
  /** Starts those of a trigger's mailboxes that are not running. Called at every heartbeat. */
  void ensure(MailboxGroup mailboxGroup);

  /** Whether every mailbox of the trigger that belongs on this node is running. */
  boolean isComplete(MailboxGroup mailboxGroup);

  /** Why this node can be given no mailbox just now. */
  default Optional<String> problem() {
    return Optional.empty();
  }

  /** Whether its actors have ended for good. */
  default boolean hasDied() {
    return false;
  }

  /** Stops every actor at once. */
  @Override
  void close();
}
