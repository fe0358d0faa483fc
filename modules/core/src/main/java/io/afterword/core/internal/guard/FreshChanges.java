package io.afterword.core.internal.guard;

import static java.util.stream.Collectors.toSet;

import io.afterword.Operation;
import io.afterword.Origin;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.change.ChangeKind;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.OutboxStore;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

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
        now = now == 0 ? stores.now(session) : now;
        rechecks.add(recheck(cause, now, layout));
      }
    }
    OutboxStore.insert(session, definition.mailboxIds(), rechecks);
  }

  /**
   * Those of these changes for the current row that are not to be called. One with a successor
   * never is. For a recheck, the row has had a later change or has been replaced. After an erasure,
   * the row's last change is a dead letter or has yet to end.
   */
  public <C extends Candidate> List<C> needless(Session session, List<C> asking)
      throws SQLException {
    List<C> needless = new ArrayList<>();
    List<C> rechecks = new ArrayList<>();
    asking.forEach(each -> (each.hasSuccessor() ? needless : rechecks).add(each));
    if (rechecks.isEmpty()) {
      return needless;
    }
    Set<String> keys = rechecks.stream().map(each -> each.key().text()).collect(toSet());
    // The waiting table comes first: a dead letter that is retried has no run until it ends again.
    Set<Long> groups = rechecks.stream().map(each -> each.change().orderGroup()).collect(toSet());
    Map<String, Long> parked =
        stores
            .pending(definition.mailboxIds())
            .latestParked(session, keys, definition.orderBy() == null ? groups : null);
    long since = Long.MAX_VALUE;
    for (C each : rechecks) {
      since =
          Math.min(
              since,
              each.change().kind() instanceof ChangeKind.Recheck recheck
                  ? recheck.superseded()
                  : parked.getOrDefault(each.key().text(), since));
    }
    Map<String, Long> ended =
        stores.rowRuns(definition.mailboxIds()).latestEnded(session, keys, since);
    List<C> others = new ArrayList<>();
    for (C each : rechecks) {
      long waiting = parked.getOrDefault(each.key().text(), 0L);
      long last = ended.getOrDefault(each.key().text(), 0L);
      if (each.change().kind() instanceof ChangeKind.Recheck recheck) {
        (Math.max(waiting, last) > recheck.superseded() ? needless : others).add(each);
      } else if (waiting != 0 && waiting >= last) {
        needless.add(each);
      }
    }
    List<RowCourse> courses = new RowTracker(definition, stores).courses(session, others);
    Replacements replacements = new Replacements(definition, stores);
    replacements.search(
        session, courses, others.stream().mapToLong(Replacements::after).min().orElse(0));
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
        && stores.runs().prunedUntil(session, definition.mailboxIds())
            >= candidate.change().capturedAt();
  }

  private Captured recheck(Cause cause, long now, long layout) {
    Captured old = cause.candidate().change();
    Ruling ruling = cause.ruling();
    long keyHash = ruling.keyHash();
    return new Captured(
        0,
        now,
        old.operation(),
        new ChangeKind.Recheck(old.origin(), old.outboxId(), ruling.edited(), ruling.doubtful()),
        layout,
        keyHash,
        definition.orderBy() == null ? keyHash : old.orderGroup(),
        0,
        old.priority(),
        cause.depth(),
        old.job(),
        old.size(),
        null,
        ruling.key().image());
  }
}
