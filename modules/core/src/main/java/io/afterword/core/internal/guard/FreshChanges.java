package io.afterword.core.internal.guard;

import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Captured.Remark;
import io.afterword.core.internal.model.Declaration;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.OutboxStore;
import io.afterword.core.internal.store.PendingChanges;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Makes a change for a row's new values where none was captured. It is queued as a recheck behind
 * whatever the outbox has for the row, and so finds out at its turn whether it is needed.
 */
public record FreshChanges(Definition definition, Stores stores) {

  /** A change that gave its row no result, the ruling on it, and the depth of what it leads to. */
  public record Cause(Candidate candidate, Ruling ruling, int depth) {}

  /** A replay repeats what was captured, and an event is never called under a second key. */
  public void queue(Session session, List<Cause> causes) throws SQLException {
    List<Captured> rechecks = new ArrayList<>();
    long now = 0;
    long layout = causes.isEmpty() ? 0 : definition.layout().id();
    for (Cause cause : causes) {
      if (cause.candidate().change().origin() != Origin.REPLAY
          && !definition.isAboutEvents()
          && !mayHaveHadSuccessor(session, cause.candidate())) {
        now = now == 0 ? session.number("SELECT " + stores.dialect().now()) : now;
        rechecks.add(recheck(cause, now, layout));
      }
    }
    OutboxStore.insert(session, definition.lanes(), rechecks);
  }

  /**
   * Those of these rechecks whose row has had a later change than the one that they follow, or has
   * been replaced.
   */
  public <C extends Candidate> List<C> needless(Session session, List<C> rechecks)
      throws SQLException {
    if (rechecks.isEmpty()) {
      return rechecks;
    }
    Set<String> keys = rechecks.stream().map(each -> each.key().text()).collect(toSet());
    // The waiting table comes first: a dead letter that is retried has no run until it ends again.
    Map<String, Long> latest =
        new HashMap<>(
            new PendingChanges(stores, definition.lanes())
                .latestParked(
                    session,
                    keys,
                    definition.orderBy() == null
                        ? rechecks.stream().map(each -> each.change().line()).collect(toSet())
                        : null));
    stores
        .runs()
        .latestOutboxIds(session, definition.lanes(), keys)
        .forEach((key, id) -> latest.merge(key, id, Math::max));
    Predicate<C> followed =
        each -> latest.getOrDefault(each.key().text(), 0L) > each.change().position();
    List<C> others = rechecks.stream().filter(followed.negate()).toList();
    List<C> needless = new ArrayList<>(rechecks.stream().filter(followed).toList());
    List<RowCourse> courses = new RowTracker(definition, stores).courses(session, others);
    Replacements replacements = new Replacements(definition, stores);
    replacements.search(
        session,
        courses.stream().flatMap(course -> course.stops().stream()).toList(),
        others.stream().mapToLong(Replacements::after).min().orElse(0));
    for (int i = 0; i < others.size(); i++) {
      // Where updates fire the trigger, a row that has moved has a change of its own.
      if (replacements.includes(others.get(i), courses.get(i))
          || (courses.get(i).moved() && definition.fires(Operation.UPDATE))) {
        needless.add(others.get(i));
      }
    }
    return needless;
  }

  /** A dead letter outlives the runs after it, and their calls must not be made a second time. */
  private boolean mayHaveHadSuccessor(Session session, Candidate candidate) throws SQLException {
    return candidate.isRetried()
        && !definition.isRepeatable()
        && !definition.declaration().has(Declaration.Option.STRICT)
        && stores.runs().prunedUntil(session, definition.lanes())
            >= candidate.change().capturedAt();
  }

  private Captured recheck(Cause cause, long now, long layout) {
    Captured old = cause.candidate().change();
    long keyHash = cause.ruling().keyHash();
    return new Captured(
        0,
        now,
        old.operation(),
        old.origin(),
        Remark.RECHECK,
        layout,
        keyHash,
        definition.orderBy() == null ? keyHash : old.line(),
        0,
        old.outboxId(),
        old.priority(),
        cause.depth(),
        old.job(),
        old.size(),
        null,
        cause.ruling().key().image());
  }
}
