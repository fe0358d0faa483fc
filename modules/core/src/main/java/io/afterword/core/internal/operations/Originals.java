package io.afterword.core.internal.operations;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Lanes;
import io.afterword.core.internal.model.MailboxEvent;
import io.afterword.core.internal.model.MailboxEvent.Accepted;
import io.afterword.core.internal.model.StoredFormat;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.JournalStore;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds ended changes of one lane in the journal, holding one large event at a time. */
final class Originals {
  private static final int SMALL_EVENT_BYTES = 16 * 1024;

  private final JournalStore journal;
  private final long lane;
  private Map<Long, byte[]> small = Map.of();
  private long heldNumber;
  private @Nullable Accepted held;

  /** Where a run's change is. */
  record Address(long event, long seq) {}

  Originals(JournalStore journal, long lane) {
    this.journal = journal;
    this.lane = lane;
  }

  /** Changes that came one by one have an event each, so small events are read together. */
  void expect(Session session, List<Address> addresses) throws SQLException {
    Set<Long> numbers = addresses.stream().map(Address::event).collect(toSet());
    Map<Long, byte[]> found = new HashMap<>();
    if (numbers.size() > 2) {
      session.query(
          """
          SELECT sequence_number, event_payload FROM afterword_journal
          WHERE persistence_id = ? AND sequence_number IN %s AND OCTET_LENGTH(event_payload) <= ?
          """
              .formatted(Session.list(numbers)),
          row -> found.put(row.getLong(1), row.getBytes(2)),
          Lanes.persistenceId(lane),
          SMALL_EVENT_BYTES);
    }
    small = found;
  }

  /** Empty if the event has been pruned. */
  Optional<Captured> find(Session session, Address address) throws SQLException {
    if (address.event() != heldNumber) {
      byte[] payload = small.get(address.event());
      MailboxEvent event =
          payload == null
              ? journal.event(session, lane, address.event()).orElse(null)
              : StoredFormat.readEvent(payload);
      held = event instanceof Accepted accepted ? accepted : null;
      heldNumber = address.event();
    }
    return Optional.ofNullable(held)
        .map(accepted -> accepted.changes().get((int) (address.seq() - accepted.firstSeq())));
  }

  /** Lets go of what {@link #expect} read. */
  void release() {
    small = Map.of();
  }
}
