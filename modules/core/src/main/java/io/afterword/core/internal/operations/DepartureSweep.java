package io.afterword.core.internal.operations;

import static java.util.stream.Collectors.toSet;

import io.afterword.core.RunStatus;
import io.afterword.core.internal.model.Codes;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.model.Lanes;
import io.afterword.core.internal.sql.Database;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.OpenChanges.Open;
import io.afterword.core.internal.store.OutboxStore.Departure;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Removes the notes of deleted and moved rows that no change can ask about any more. A note is
 * needed by an earlier change that is pending or replayable, or by a dead letter of its own row.
 */
final class DepartureSweep {
  private static final int PAGE = 50_000;
  private static final int CHUNK = 1000;

  /** A sweep reads every run, so it may take no more than this share of the time. */
  private static final int TIME_PER_SWEEP = 20;

  private final Stores stores;
  private final Backlog backlog;
  private long nextNanos = System.nanoTime();

  private record Note(long lane, long id) {}

  DepartureSweep(Stores stores) {
    this.stores = stores;
    this.backlog = new Backlog(stores);
  }

  /** False if it is too soon after the last sweep. */
  boolean sweep(Definition definition) throws SQLException {
    long began = System.nanoTime();
    if (began - nextNanos < 0) {
      return false;
    }
    Lanes lanes = definition.lanes();
    Database database = stores.database();
    List<Note> page =
        database.direct(session -> notes(session, lanes, Long.MIN_VALUE, Long.MAX_VALUE, 1));
    if (page.isEmpty()) {
      return true;
    }
    long below = database.administer(session -> horizon(session, lanes));
    long from = Long.MIN_VALUE;
    long deleting = 0;
    do {
      long start = from;
      page = database.administer(session -> notes(session, lanes, start, below, PAGE));
      if (!page.isEmpty()) {
        List<Note> candidates = page;
        List<Note> needless = database.administer(session -> needless(session, lanes, candidates));
        deleting -= System.nanoTime();
        delete(needless);
        deleting += System.nanoTime();
        from = Math.max(start + 1, page.get(page.size() - 1).lane());
      }
    } while (page.size() == PAGE);
    long now = System.nanoTime();
    nextNanos = now + TIME_PER_SWEEP * (now - began - deleting);
    return true;
  }

  private List<Note> notes(Session session, Lanes lanes, long from, long below, int limit)
      throws SQLException {
    return session.query(
        "SELECT lane, id FROM %s WHERE lane >= ? AND lane < 0 AND line = ? AND id < ? ORDER BY lane, id LIMIT ?"
            .formatted(backlog.outbox()),
        row -> new Note(row.getLong(1), row.getLong(2)),
        from,
        lanes.trigger(),
        below,
        limit);
  }

  /** Asked after the notes were read: a note commits no sooner than the changes before it. */
  private List<Note> needless(Session session, Lanes lanes, List<Note> notes) throws SQLException {
    long horizon = unparkedHorizon(session, lanes);
    Set<Long> free = notes.stream().map(note -> -note.lane()).collect(toSet());
    backlog.eachParked(
        session,
        new Scope(lanes.all(), "TRUE", "TRUE", change -> true),
        page -> {
          free.removeAll(
              trails(session, page.stream().map(row -> row.change().keyHash()).collect(toSet())));
          return true;
        });
    long below = Math.min(horizon, runHorizon(session, lanes));
    return notes.stream().filter(note -> note.id() < below && free.contains(-note.lane())).toList();
  }

  /** These keys, and every key that their rows moved on to. */
  private Set<Long> trails(Session session, Set<Long> keys) throws SQLException {
    Set<Long> all = new HashSet<>(keys);
    Set<Long> next = keys;
    while (!next.isEmpty()) {
      next =
          stores.outbox().departures(session, next, 0).stream()
              .map(Departure::newKeyHash)
              .filter(hash -> hash != 0 && !all.contains(hash))
              .collect(toSet());
      all.addAll(next);
    }
    return all;
  }

  private long horizon(Session session, Lanes lanes) throws SQLException {
    return Math.min(unparkedHorizon(session, lanes), runHorizon(session, lanes));
  }

  /** The lowest position of a change in the outbox or open in the journal. */
  private long unparkedHorizon(Session session, Lanes lanes) throws SQLException {
    long horizon =
        lowest(
            session,
            "SELECT MIN(CASE WHEN position > 0 THEN position ELSE id END) FROM "
                + backlog.outbox()
                + " WHERE lane BETWEEN ? AND ?",
            lanes);
    for (Open open : backlog.open(session, Scope.all(lanes))) {
      horizon = Math.min(horizon, open.change().place());
    }
    return horizon;
  }

  private static long runHorizon(Session session, Lanes lanes) throws SQLException {
    return lowest(
        session,
        "SELECT MIN(outbox_id) FROM afterword_run WHERE lane BETWEEN ? AND ? AND status <> "
            + Codes.of(RunStatus.DEAD),
        lanes);
  }

  private static long lowest(Session session, String sql, Lanes lanes) throws SQLException {
    long lowest = session.number(sql, lanes.first(), lanes.last());
    return lowest == 0 ? Long.MAX_VALUE : lowest;
  }

  private void delete(List<Note> notes) throws SQLException {
    for (int i = 0; i < notes.size(); i += CHUNK) {
      List<List<Long>> keys =
          notes.subList(i, Math.min(notes.size(), i + CHUNK)).stream()
              .map(note -> List.of(note.lane(), note.id()))
              .toList();
      stores
          .database()
          .run(
              session ->
                  session.updateEach(
                      "DELETE FROM afterword_outbox WHERE lane = ? AND id = ?", keys));
    }
  }
}
