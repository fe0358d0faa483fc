package io.afterword.core.internal.store;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.util.Codes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds changes that have not ended. It looks in the outbox, then in the journal, then in the
 * waiting table: that is the way they move, so none is missed.
 */
public record PendingChanges(Stores stores, MailboxIds mailboxIds) {

  /** A pending change. */
  public record Pending(long outboxId, long keyHash, long orderGroup) {
    static Pending of(Captured change) {
      return new Pending(change.outboxId(), change.keyHash(), change.orderGroup());
    }
  }

  /**
   * Pending changes of these keys below an outbox id; at least the oldest in each order group.
   *
   * @param orderGroups the only order groups to look in; null for all, which reads the whole
   *     waiting table
   */
  public List<Pending> oldestOfKeys(
      Session session,
      Set<Long> keyHashes,
      @Nullable Set<Long> orderGroups,
      long below,
      boolean withDead)
      throws SQLException {
    if (keyHashes.isEmpty()) {
      return List.of();
    }
    List<Long> among =
        orderGroups == null
            ? mailboxIds.all()
            : orderGroups.stream().map(mailboxIds::of).distinct().sorted().toList();
    List<Pending> found =
        new ArrayList<>(stores.outbox().oldestOfKeys(session, among, keyHashes, below));
    found.addAll(
        open(
            session,
            among,
            change -> change.outboxId() < below && keyHashes.contains(change.keyHash())));
    found.addAll(
        waiting().oldestOfKeys(session, mailboxIds, orderGroups, keyHashes, below, withDead));
    return found;
  }

  /** The live inserts at these keys above an outbox id, dead letters included. */
  public List<Pending> inserts(Session session, Set<Long> keyHashes, long above)
      throws SQLException {
    List<Pending> found =
        new ArrayList<>(stores.outbox().inserts(session, mailboxIds, keyHashes, above));
    found.addAll(
        open(
            session,
            mailboxIds.all(),
            change ->
                change.isInsert()
                    && change.outboxId() > above
                    && keyHashes.contains(change.keyHash())));
    found.addAll(waiting().inserts(session, mailboxIds, keyHashes, above));
    return found;
  }

  /** Whether any change below an outbox id is pending. */
  public boolean anyBelow(Session session, long id, boolean withDead) throws SQLException {
    return stores.outbox().anyBelow(session, mailboxIds, id)
        || !open(session, mailboxIds.all(), change -> change.outboxId() < id).isEmpty()
        || waiting().anyBelow(session, mailboxIds, id, withDead);
  }

  /**
   * The highest outbox id of each row's live changes that are parked or dead, in these order groups
   * or any.
   */
  public Map<String, Long> latestParked(
      Session session, Set<String> rowKeys, @Nullable Set<Long> orderGroups) throws SQLException {
    return waiting().latestLive(session, mailboxIds, rowKeys, orderGroups);
  }

  private WaitingSearch waiting() {
    return new WaitingSearch(stores.dialect());
  }

  private List<Pending> open(Session session, List<Long> among, Predicate<Captured> filter)
      throws SQLException {
    List<Pending> found = new ArrayList<>();
    for (long mailboxId : among) {
      new OpenChanges(stores)
          .in(session, mailboxId, filter)
          .forEach(open -> found.add(Pending.of(open.change())));
    }
    return found;
  }

  /**
   * How many changes wait for a later time or behind an earlier change, and the first such time.
   */
  public record Postponed(long changes, Optional<Long> nextDue) {}

  /** Of all triggers. */
  public static Postponed postponed(Session session, long now) throws SQLException {
    return session
        .first(
            """
      SELECT COUNT(*), MIN(CASE WHEN state = %1$s THEN due_at END) FROM afterword_waiting
      WHERE state = %2$s OR (state = %1$s AND due_at > ?)
      """
                .formatted(Codes.of(Parked.State.FIRST), Codes.of(Parked.State.BEHIND)),
            row -> new Postponed(row.getLong(1), Optional.ofNullable(row.getObject(2, Long.class))),
            now)
        .orElseThrow();
  }
}
