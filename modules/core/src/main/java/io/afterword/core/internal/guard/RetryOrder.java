package io.afterword.core.internal.guard;

import io.afterword.Origin;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.RowRuns;
import io.afterword.core.internal.store.Stores;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Tells whether the retry of a dead letter would run its effect after later changes of its row. */
public record RetryOrder(Definition definition, Stores stores) {

  /** What has happened behind a letter. */
  public enum Passed {
    NO,
    /** Later changes have updated columns, or retention has removed the runs that would tell. */
    IF_AN_EFFECT,
    /** Later changes have had effects, so the letter's own is taken to be one. */
    YES
  }

  /** For each letter, in the order of the list. */
  public List<Passed> of(Session session, List<? extends Candidate> letters) throws SQLException {
    if (letters.isEmpty()) {
      return List.of();
    }
    RowTracker tracker = new RowTracker(definition, stores);
    List<RowCourse> courses = tracker.courses(session, letters);
    Map<String, RowRuns.Done> done = new HashMap<>(tracker.latestDone(session, courses));
    // A change that has made some of its calls has passed a letter too.
    Set<Long> groups = new HashSet<>();
    letters.forEach(letter -> groups.add(letter.change().orderGroup()));
    stores
        .waiting()
        .latestBegun(session, definition.mailboxIds(), groups)
        .forEach((key, id) -> done.merge(key, new RowRuns.Done(id, 0), RowRuns.Done::orLater));
    Declaration declaration = definition.declaration();
    long prunedUntil =
        declaration.has(Declaration.Option.STRICT)
            ? 0
            : stores.runs().prunedUntil(session, definition.mailboxIds());
    List<Passed> answers = new ArrayList<>();
    for (int i = 0; i < letters.size(); i++) {
      Captured change = letters.get(i).change();
      Stream<RowRuns.Done> runs = courses.get(i).keys().map(done::get).filter(Objects::nonNull);
      List<RowRuns.Done> later = runs.filter(run -> run.any() > change.outboxId()).toList();
      if (change.origin() != Origin.LIVE
          || (later.isEmpty() && prunedUntil < change.capturedAt())) {
        answers.add(Passed.NO);
      } else {
        boolean effects =
            !declaration.hasResults()
                || later.stream().anyMatch(run -> run.effect() > change.outboxId())
                || involvesSteps(session, change, later);
        answers.add(effects ? Passed.YES : Passed.IF_AN_EFFECT);
      }
    }
    return answers;
  }

  /** Steps are effects, whatever the handler answers with. */
  private boolean involvesSteps(Session session, Captured letter, List<RowRuns.Done> later)
      throws SQLException {
    List<Long> ids =
        Stream.concat(Stream.of(letter.outboxId()), later.stream().map(RowRuns.Done::any)).toList();
    return stores
        .steps()
        .anyHasBegun(session, definition.mailboxIds().of(letter.orderGroup()), ids);
  }
}
