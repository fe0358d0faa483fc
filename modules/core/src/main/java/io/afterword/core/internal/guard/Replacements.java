package io.afterword.core.internal.guard;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.guard.RowCourse.Stop;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.schema.MailboxIds;
import io.afterword.core.internal.store.PendingChanges.Pending;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The inserts that a search has found at some keys, each of which shows a row to be replaced. */
final class Replacements {
  private final Stores stores;
  private final MailboxIds mailboxIds;
  private final Map<Long, List<Long>> insertsByKey = new HashMap<>();

  Replacements(Definition definition, Stores stores) {
    this.stores = stores;
    this.mailboxIds = definition.mailboxIds();
  }

  /** The outbox id after which an insert at the key is of another row. */
  static long after(Candidate candidate) {
    Captured change = candidate.change();
    return change.isScanned() ? change.outboxId() : change.place();
  }

  /** Looks in the outbox alone, which holds what no mailbox has read yet. */
  void searchOutbox(Session session, Set<Long> keyHashes, long after) throws SQLException {
    stores.outbox().inserts(session, mailboxIds, keyHashes, after).forEach(this::add);
  }

  /** Looks everywhere for inserts at these rows' keys, at the cost of reading the whole backlog. */
  void search(Session session, List<RowCourse> courses, long after) throws SQLException {
    if (courses.isEmpty()) {
      return;
    }
    List<Stop> stops = courses.stream().flatMap(course -> course.stops().stream()).toList();
    Set<Long> hashes = stops.stream().map(Stop::keyHash).collect(toSet());
    stores.pending(mailboxIds).inserts(session, hashes, after).forEach(this::add);
    Set<String> keys = courses.stream().flatMap(RowCourse::keys).collect(toSet());
    Map<String, Set<Long>> ended = stores.rowRuns(mailboxIds).inserts(session, keys, after);
    for (Stop stop : stops) {
      for (long id : ended.getOrDefault(stop.key().text(), Set.of())) {
        add(new Pending(id, stop.keyHash(), 0));
      }
    }
  }

  /** Whether a row was inserted at a key while the change's row should have been there. */
  boolean includes(Candidate candidate, RowCourse course) {
    long after = after(candidate);

    for (int i = 0; i < course.stops().size(); i++) {
      for (long id : insertsByKey.getOrDefault(course.stops().get(i).keyHash(), List.of())) {
        if (id > after && course.isLater(i, id)) {
          return true;
        }
      }
    }
    return false;
  }

  private void add(Pending insert) {
    insertsByKey.computeIfAbsent(insert.keyHash(), key -> new ArrayList<>()).add(insert.outboxId());
  }
}
