package io.afterword.core.internal.operations;

import io.afterword.core.AfterwordException;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.model.Captured;
import io.afterword.core.internal.model.Declaration;
import io.afterword.core.internal.model.Lanes;
import io.afterword.core.internal.model.Micros;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.operations.Erasure;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.History;
import io.afterword.core.operations.NotFoundException;
import io.afterword.core.operations.Page;
import io.afterword.core.operations.Run;
import io.afterword.core.operations.Timeline;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Runs and timelines. */
record RowHistory(Desk desk) implements History {

  /** Merges the lanes' latest runs. The cursor says how far each lane has been read. */
  @Override
  public Page<Run> runs(String trigger, Filter filter, @Nullable String cursor, int size) {
    Desk.checkPageSize(size);
    Declaration declaration = desk.declaration(trigger);
    Selection selection = Selection.of(desk, declaration, filter);
    Lanes lanes = declaration.lanes();
    long[] below = Cursors.read(cursor, lanes.count(), Long.MAX_VALUE);
    PriorityQueue<Deque<StoredRun>> fronts =
        new PriorityQueue<>(Comparator.comparingLong(lane -> -lane.getFirst().outboxId()));
    for (int i = 0; i < below.length; i++) {
      long lane = lanes.first() + i;
      long seq = below[i];
      List<StoredRun> latest =
          desk.read(
              session -> StoredRun.latest(session, desk.dialect(), selection, lane, seq, size + 1));
      if (latest.isEmpty()) {
        below[i] = 0;
      } else {
        below[i] = latest.get(0).seq() + 1;
        fronts.add(new ArrayDeque<>(latest));
      }
    }
    List<Run> runs = new ArrayList<>();
    while (runs.size() < size && !fronts.isEmpty()) {
      Deque<StoredRun> lane = fronts.remove();
      StoredRun run = lane.removeFirst();
      runs.add(run.run());
      below[(int) (run.lane() - lanes.first())] = run.seq();
      if (!lane.isEmpty()) {
        fronts.add(lane);
      }
    }
    return new Page<>(runs, fronts.isEmpty() ? null : Cursors.write(below));
  }

  @Override
  public Timeline timeline(String trigger, Object... key) {
    RowTrail trail = trail(trigger, key);
    return desk.read(trail::timeline);
  }

  /** A recheck stands in for the change that it follows, so it is waited for too. */
  @Override
  public boolean await(String trigger, Duration timeout, Object... key) {
    RowTrail trail = trail(trigger, key);
    long latest =
        desk.read(trail::pending).stream().mapToLong(RowTrail.Pending::outboxId).max().orElse(0);
    long now = desk.read(desk::databaseNow);
    return latest == 0
        || Desk.waitUntil(
            timeout,
            () ->
                desk.read(trail::pending).stream()
                    .noneMatch(
                        change ->
                            change.capturedAt() <= now
                                || (change.recheckOf() != 0 && change.recheckOf() <= latest)));
  }

  /** The run stays, so the second write-back fails on its key, as it would after a crash. */
  @Override
  public void redeliver(String trigger, String changeId) {
    Declaration declaration = desk.declaration(trigger);
    Selection selection = Selection.of(desk, declaration, Filter.all().id(changeId));
    for (long lane : declaration.lanes().all()) {
      for (StoredRun run :
          desk.read(
              session ->
                  StoredRun.latest(session, desk.dialect(), selection, lane, Long.MAX_VALUE, 1))) {
        desk.inLane(lane, session -> park(session, run));
        desk.signal(declaration, "revision = revision + 1");
        return;
      }
    }
    throw new NotFoundException(
        "Trigger %s has no run of change %s; it may still be pending".formatted(trigger, changeId));
  }

  @Override
  public Erasure forget(String table, Object... key) {
    List<Declaration> all = desk.declarations();
    List<Declaration> triggers = all.stream().filter(each -> each.table().equals(table)).toList();
    if (triggers.isEmpty()) {
      triggers = all.stream().filter(each -> each.table().equalsIgnoreCase(table)).toList();
    }
    if (triggers.isEmpty()) {
      throw new NotFoundException(
          "There is no trigger on table %s; the tables with triggers are %s"
              .formatted(
                  Texts.line(table), all.stream().map(Declaration::table).distinct().toList()));
    }
    long changes = 0;
    long discarded = 0;
    for (Declaration declaration : triggers) {
      Subject subject = Subject.find(desk, desk.definition(declaration), List.of(key));
      Erasure erasure = new Eraser(desk, declaration, subject).erase();
      changes += erasure.changes();
      discarded += erasure.discarded();
    }
    return new Erasure(triggers.stream().map(Declaration::name).toList(), changes, discarded);
  }

  private Parked park(Session session, StoredRun stored) throws SQLException {
    Run run = stored.run();
    Captured change =
        new Originals(desk.stores().journal(), stored.lane())
            .find(session, stored.address())
            .filter(original -> original.image() != null)
            .orElse(null);
    if (change == null || run.status() == RunStatus.DEAD || run.attempts() == 0) {
      throw new AfterwordException(
          "Change %s cannot be redelivered: %s"
              .formatted(
                  run.id(),
                  change == null
                      ? "the journal no longer has it"
                      : "it ended as " + run.status() + ", not with a call that succeeded"));
    }
    long now = desk.now();
    long arrived = Math.min(now, Micros.of(run.capturedAt()));
    Parked parked =
        new Parked(
            stored.lane(),
            stored.seq(),
            Parked.State.FIRST,
            0,
            change.priority(),
            run.key(),
            stored.event(),
            arrived,
            arrived,
            run.attempts() - 1,
            0,
            false,
            null,
            null,
            change);
    desk.stores().waiting().insert(session, List.of(parked));
    return parked;
  }

  private RowTrail trail(String trigger, Object... key) {
    Declaration declaration = desk.declaration(trigger);
    return new RowTrail(
        desk, declaration, Subject.find(desk, desk.definition(declaration), List.of(key)));
  }
}
