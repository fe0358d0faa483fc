package io.afterword.core.internal.store;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.MailboxEvent.Accepted;
import io.afterword.core.internal.change.MailboxEvent.Settled;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Finds the changes that only the journal has: accepted, but with no run and not parked. */
public record OpenChanges(Stores stores) {

  /** An accepted change. */
  public record Open(long event, long seq, long skew, Captured change) {
    /** One that was captured before the database's clock was set back would seem yet to come. */
    public Open arrivedBy(long now) {
      return change.capturedAt() + skew <= now
          ? this
          : new Open(event, seq, now - change.capturedAt(), change);
    }
  }

  /** The open changes of one event that pass the filter. */
  public List<Open> of(
      Session session, long mailboxId, long event, Accepted accepted, Predicate<Captured> filter)
      throws SQLException {
    List<Open> open = new ArrayList<>();
    long seq = accepted.firstSeq();
    for (Captured change : accepted.changes()) {
      if (filter.test(change)) {
        open.add(new Open(event, seq, accepted.skew(), change));
      }
      seq++;
    }
    if (!open.isEmpty()) {
      long first = open.get(0).seq();
      long last = open.get(open.size() - 1).seq();
      Set<Long> elsewhere =
          new HashSet<>(stores.waiting().seqsBetween(session, mailboxId, first, last));
      elsewhere.addAll(stores.runs().seqsBetween(session, mailboxId, first, last));
      open.removeIf(change -> elsewhere.contains(change.seq()));
    }
    return open;
  }

  /**
   * A mailbox's open changes that pass the filter, in order. To find all pending changes, look in
   * the outbox, then here, then in waiting: that is the way they move, so none is missed.
   */
  public List<Open> in(Session session, long mailboxId, Predicate<Captured> filter)
      throws SQLException {
    Map<Long, List<Open>> byEvent = new LinkedHashMap<>();
    stores
        .journal()
        .scan(
            session,
            mailboxId,
            stores.mailboxes().progress(session, mailboxId).firstOpenEvent(),
            (number, event) -> {
              if (event instanceof Accepted accepted) {
                byEvent.put(number, of(session, mailboxId, number, accepted, filter));
              } else if (event instanceof Settled settled) {
                settled.events().forEach(byEvent::remove);
              }
            });
    return byEvent.values().stream().flatMap(List::stream).toList();
  }
}
