package io.afterword.core.internal.mailbox;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeBatch;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.List;

/**
 * Where mailboxes get their changes. It offers a change again and again, until that is
 * acknowledged. Its methods are part of their caller's transaction.
 */
public interface ChangeSource {
  /** Names the changes that a journal event has accepted. */
  record Receipt(long event, List<Long> ids, long latestCapture) {
    static Receipt of(long event, List<Captured> changes) {
      return new Receipt(
          event,
          changes.stream().map(Captured::outboxId).toList(),
          changes.stream().mapToLong(Captured::capturedAt).max().orElse(0));
    }
  }

  /** A mailbox's oldest changes that fit, and at least one if it has any. */
  ChangeBatch read(Session session, long mailboxId, Capacity room) throws SQLException;

  /**
   * Stops offering these changes. It can be repeated.
   *
   * @param quickly whether it may take a quicker way, which fails if it meets a writer's lock
   */
  void acknowledge(Session session, long mailboxId, Receipt receipt, boolean quickly)
      throws SQLException;

  /**
   * The same outside any transaction, if the mailbox still has this epoch. Unless it returns true,
   * {@link #acknowledge} must follow.
   */
  boolean acknowledgeAlone(Session session, long mailboxId, long epoch, Receipt receipt)
      throws SQLException;

  /** Some of these sorted mailboxes that have changes. One may be listed more than once. */
  List<Long> withWork(Session session, List<Long> mailboxIds, int limit) throws SQLException;

  /** Whether no mailbox has a change, which is cheaper to ask. */
  boolean isEmpty(Session session) throws SQLException;

  /** The highest priority of a mailbox's changes; {@link Long#MIN_VALUE} if it has none. */
  long highestPriority(Session session, long mailboxId) throws SQLException;
}
