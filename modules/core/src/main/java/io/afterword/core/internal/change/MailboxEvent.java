package io.afterword.core.internal.change;

import java.util.List;

/**
 * What a mailbox writes to its journal. Events are numbered from 1, as the journal numbers them.
 */
public sealed interface MailboxEvent {

  /**
   * Changes taken from the outbox, numbered from {@code firstSeq}.
   *
   * @param skew the engine's clock minus the database's when they were read, in microseconds
   */
  record Accepted(long firstSeq, long skew, List<Captured> changes) implements MailboxEvent {}

  /** Every change of these events has a run or is waiting, and has left the outbox. */
  record Settled(List<Long> events) implements MailboxEvent {}
}
