package io.afterword.core.internal.store;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.MailboxEvent;
import io.afterword.core.internal.change.MailboxEvent.Accepted;
import io.afterword.core.internal.change.StoredFormat;
import io.afterword.core.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds ended changes of one mailbox in the journal, holding one large event at a time. */
public final class EndedChanges {
  private static final int SMALL_EVENT_BYTES = 16 * 1024;

  private final JournalStore journal;
  private final long mailboxId;
  private Map<Long, byte[]> small = Map.of();
  private long heldNumber;
  private @Nullable Accepted held;

  /** Where a run's change is. */
  public record Address(long event, long seq) {}

  public EndedChanges(JournalStore journal, long mailboxId) {
    this.journal = journal;
    this.mailboxId = mailboxId;
  }

  /** Changes that came one by one have an event each, so small events are read together. */
  public void expect(Session session, List<Address> addresses) throws SQLException {
    Set<Long> numbers = addresses.stream().map(Address::event).collect(toSet());
    small =
        numbers.size() > 2
            ? journal.small(session, mailboxId, numbers, SMALL_EVENT_BYTES)
            : Map.of();
  }

  /** Empty if the event has been pruned. */
  public Optional<Captured> find(Session session, Address address) throws SQLException {
    if (address.event() != heldNumber) {
      byte[] payload = small.get(address.event());
      MailboxEvent event =
          payload == null
              ? journal.event(session, mailboxId, address.event()).orElse(null)
              : StoredFormat.readEvent(payload);
      held = event instanceof Accepted accepted ? accepted : null;
      heldNumber = address.event();
    }
    return Optional.ofNullable(held)
        .map(accepted -> accepted.changes().get((int) (address.seq() - accepted.firstSeq())));
  }

  /** Lets go of what {@link #expect} read. */
  public void release() {
    small = Map.of();
  }
}
