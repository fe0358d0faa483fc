package io.afterword.core.internal.delivery;

import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.ReferenceStore;
import io.afterword.core.internal.store.ReferenceStore.Link;
import io.afterword.core.internal.store.StepStore.Addition;
import io.afterword.core.internal.store.StepStore.Address;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.StepEntry;
import io.afterword.core.operations.StepEntry.Kind;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Makes services' own ids lead to the changes that await them. */
record ReferenceLinker(Stores stores, MailboxIds mailboxIds) {
  /** A change's wait for a named callback under a reference. */
  record Claim(Address change, String name, String reference) {}

  /**
   * Returns the callbacks that came before, for the caller to store.
   *
   * @throws IllegalStateException if two changes would await one reference
   */
  List<Addition> link(Session session, List<Claim> claims, long now) throws SQLException {
    Map<String, Claim> byDigest =
        claims.stream()
            .collect(
                Collectors.toMap(
                    claim ->
                        ReferenceStore.digest(
                            mailboxIds.trigger(), claim.name(), claim.reference()),
                    claim -> claim,
                    (one, other) -> {
                      throw taken();
                    }));
    Map<String, Link> known = stores.references().find(session, byDigest.keySet());
    List<Link> fresh = new ArrayList<>();
    List<Link> moved = new ArrayList<>();
    List<Addition> early = new ArrayList<>();
    for (Map.Entry<String, Claim> each : byDigest.entrySet()) {
      Address change = each.getValue().change();
      String name = each.getValue().name();
      Link link = new Link(each.getKey(), change.mailboxId(), change.outboxId(), now, null);
      Link old = known.get(each.getKey());
      if (old == null) {
        fresh.add(link);
        continue;
      } else if (old.early() == null
          && old.outboxId() != change.outboxId()
          && isUnderWay(session, old)) {
        throw taken();
      }
      moved.add(link);
      if (old.early() != null
          && stores.steps().find(session, change, Kind.CALLBACK, name).isEmpty()) {
        Instant at = Micros.instant(old.storedAt());
        early.add(new Addition(change, new StepEntry(Kind.CALLBACK, name, at, old.early())));
      }
    }
    stores.references().insert(session, fresh);
    stores.references().update(session, moved);
    return early;
  }

  /** A dead letter has a run, so its reference is free. */
  private boolean isUnderWay(Session session, Link link) throws SQLException {
    Optional<Address> change = stores.steps().address(session, link.mailboxId(), link.outboxId());
    return change.isPresent()
        && stores.runs().statuses(session, link.mailboxId(), List.of(change.get().seq())).isEmpty();
  }

  private static IllegalStateException taken() {
    return new IllegalStateException("another change awaits the same reference");
  }
}
