package io.afterword.core.internal.store;

import io.afterword.core.internal.model.Lanes;
import io.afterword.core.internal.model.MailboxState;
import io.afterword.core.internal.model.MailboxState.Progress;
import io.afterword.core.internal.sql.Dialect;
import io.afterword.core.internal.sql.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Each mailbox's epoch, which fences out its earlier owners, and how far it has settled. */
public final class MailboxStore {
  private final Dialect dialect;

  MailboxStore(Dialect dialect) {
    this.dialect = dialect;
  }

  public void create(Session session, Lanes lanes) throws SQLException {
    List<Long> missing = new ArrayList<>(lanes.all());
    missing.removeAll(
        session.numbers(
            "SELECT lane FROM afterword_mailbox WHERE lane BETWEEN ? AND ?",
            lanes.first(),
            lanes.last()));
    session.insert("INSERT INTO afterword_mailbox (lane)", missing.stream().map(List::of).toList());
  }

  /** Raises the epoch, once the transactions of the previous owner have ended, and returns it. */
  public long activate(Session session, long lane, String node) throws SQLException {
    session.update(
        dialect.waiting("UPDATE afterword_mailbox SET epoch = epoch + 1, node = ? WHERE lane = ?"),
        node,
        lane);
    return session.number("SELECT epoch FROM afterword_mailbox WHERE lane = ?", lane);
  }

  /** The lanes' epochs, which then cannot change until the transaction ends. */
  public Map<Long, Long> fence(Session session, Collection<Long> lanes) throws SQLException {
    return session.checkWritableIn(
        writable -> fence(session, lanes, writable), epochs -> !epochs.isEmpty());
  }

  private Map<Long, Long> fence(Session session, Collection<Long> lanes, String condition)
      throws SQLException {
    Map<Long, Long> epochs = new HashMap<>();
    session.query(
        dialect.waiting(
            "SELECT lane, epoch FROM %s WHERE lane IN %s AND %s ORDER BY lane %s"
                .formatted(
                    dialect.indexed("afterword_mailbox", "PRIMARY"),
                    Session.list(lanes),
                    condition,
                    dialect.shareLock())),
        row -> epochs.put(row.getLong(1), row.getLong(2)));
    return epochs;
  }

  public Progress progress(Session session, long lane) throws SQLException {
    return session
        .first(
            "SELECT first_open_event, first_open_seq FROM afterword_progress WHERE lane = ?",
            row -> new Progress(row.getLong(1), row.getLong(2)),
            lane)
        .orElse(MailboxState.empty().progress());
  }

  public void record(Session session, long lane, Progress progress) throws SQLException {
    if (session.update(
            "UPDATE afterword_progress SET first_open_event = ?, first_open_seq = ? WHERE lane = ?",
            progress.firstOpenEvent(),
            progress.firstOpenSeq(),
            lane)
        == 0) {
      session.update(
          dialect.upsert() + " afterword_progress VALUES (?, ?, ?)",
          lane,
          progress.firstOpenEvent(),
          progress.firstOpenSeq());
    }
  }
}
