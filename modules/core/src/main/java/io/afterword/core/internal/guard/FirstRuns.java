package io.afterword.core.internal.guard;

import io.afterword.core.internal.change.Note;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tells which rows have been handled, for the backfill of a trigger that is not repeatable. */
public record FirstRuns(Definition definition, Stores stores) {

  /**
   * Those of these keys whose present row has had a run. A row that has moved has its runs under
   * another key, so it is taken to have had one.
   *
   * @param hashes the keys' hashes, by their text
   * @param backfill the job that asks; 0 if there is none, or several do
   */
  public Set<String> handled(Session session, Map<String, Long> hashes, long backfill)
      throws SQLException {
    Map<String, Long> runs =
        stores.rowRuns(definition.mailboxIds()).latestHandled(session, hashes.keySet(), backfill);
    Map<Long, List<Note>> movements = stores.notes().movements(session, hashes.values(), true);
    Set<String> handled = new HashSet<>();
    hashes.forEach(
        (key, hash) -> {
          Note last =
              movements.getOrDefault(hash, List.of()).stream()
                  .filter(note -> note.fact() != Note.Fact.REGROUPED)
                  .reduce((earlier, later) -> later)
                  .orElse(null);
          if (runs.getOrDefault(key, 0L) > (last == null ? 0 : last.id())
              || (last != null && last.fact() == Note.Fact.ARRIVED)) {
            handled.add(key);
          }
        });
    return handled;
  }
}
