package io.afterword.core.internal.mailbox;

import io.afterword.core.internal.change.ChangeBatch;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.store.OutboxStore;
import java.sql.SQLException;
import java.util.List;

/** The changes that hooks have put in the outbox. To acknowledge them is to delete their rows. */
public record OutboxSource(OutboxStore outbox) implements ChangeSource {
  @Override
  public ChangeBatch read(Session session, long mailboxId, Capacity room) throws SQLException {
    return outbox.read(session, mailboxId, room.count(), room.bytes());
  }

  @Override
  public void acknowledge(Session session, long mailboxId, Receipt receipt, boolean quickly)
      throws SQLException {
    if (quickly) {
      outbox.deleteRun(session, mailboxId, receipt.ids(), receipt.latestCapture());
    } else {
      outbox.delete(session, mailboxId, receipt.ids(), receipt.latestCapture());
    }
  }

  @Override
  public boolean acknowledgeAlone(Session session, long mailboxId, long epoch, Receipt receipt)
      throws SQLException {
    return outbox.deleteAlone(
        session, mailboxId, epoch, receipt.event(), receipt.ids(), receipt.latestCapture());
  }

  @Override
  public List<Long> withWork(Session session, List<Long> mailboxIds, int limit)
      throws SQLException {
    return outbox.poll(session, mailboxIds, limit);
  }

  @Override
  public boolean isEmpty(Session session) throws SQLException {
    return outbox.isEmpty(session);
  }

  @Override
  public long highestPriority(Session session, long mailboxId) throws SQLException {
    return outbox.highestPriority(session, mailboxId);
  }
}
