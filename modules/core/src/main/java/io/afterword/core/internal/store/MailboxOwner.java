package io.afterword.core.internal.store;

import java.util.Map;

/** The activation of a mailbox in whose name something is written. */
public interface MailboxOwner {
  long mailboxId();

  /** Whether this is still the owner, given the epochs that a transaction has locked. */
  boolean holds(Map<Long, Long> epochs);
}
