package io.afterword.core.internal.admin;

import io.afterword.core.AfterwordException;
import io.afterword.core.RunStatus;
import io.afterword.core.internal.change.Captured;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.schema.Declaration;
import io.afterword.core.internal.schema.RowKey;
import io.afterword.core.internal.store.EndedChanges;
import io.afterword.core.internal.store.Parked;
import io.afterword.core.internal.store.RunSearch;
import io.afterword.core.internal.store.Selection;
import io.afterword.core.internal.store.StoredRun;
import io.afterword.core.internal.util.Micros;
import io.afterword.core.operations.Erasure;
import io.afterword.core.operations.Filter;
import io.afterword.core.operations.History;
import io.afterword.core.operations.NotFoundException;
import io.afterword.core.operations.Page;
import io.afterword.core.operations.Run;
import io.afterword.core.operations.Timeline;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs and timelines. */
record JdbcHistory(Desk desk) implements History {

  @Override
  public Page<Run> runs(String trigger, Filter filter, @Nullable String cursor, int size) {
    Desk.checkPageSize(size);
    Declaration declaration = desk.declaration(trigger);
    Selection selection = desk.selection(declaration, filter);
    long[] below = Cursors.read(cursor, declaration.mailboxIds().count(), Long.MAX_VALUE);
    RunSearch search = new RunSearch(desk.dialect(), declaration.mailboxIds(), selection);
    List<Run> runs = desk.read(session -> search.page(session, below, size));
    return new Page<>(
        runs, Arrays.stream(below).allMatch(seq -> seq == 0) ? null : Cursors.write(below));
  }

  @Override
  public Timeline timeline(String trigger, Object... key) {
    TimelineReader trail = trail(trigger, key);
    return desk.read(trail::timeline);
  }

  /** A recheck stands in for the change that it follows, so it is waited for too. */
  @Override
  public boolean await(String trigger, Duration timeout, Object... key) {
    TimelineReader trail = trail(trigger, key);
    List<TimelineReader.Pending> pending = desk.read(trail::pending);
    long latest = pending.stream().mapToLong(TimelineReader.Pending::outboxId).max().orElse(0);
    // The database's clock may have been set back since they were captured.
    long now =
        pending.stream()
            .mapToLong(TimelineReader.Pending::capturedAt)
            .reduce(desk.read(desk::databaseNow), Math::max);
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
    Selection selection = desk.selection(declaration, Filter.all().id(changeId));
    for (long mailboxId : declaration.mailboxIds().all()) {
      for (StoredRun run :
          desk.read(
              session ->
                  StoredRun.latest(
                      session, desk.dialect(), selection, mailboxId, 0, Long.MAX_VALUE, 1))) {
        desk.inMailbox(mailboxId, session -> park(session, run));
        desk.signal(declaration, "revision = revision + 1");
        return;
      }
    }
    throw new NotFoundException(
        "Trigger %s has no run of change %s; it may still be pending".formatted(trigger, changeId));
  }

  @Override
  public Erasure forget(String table, Object... key) {
    List<StreamEraser> streams = StreamEraser.of(desk, table);
    // Streams need none of the engine's tables.
    boolean streamsAlone =
        !streams.isEmpty()
            && !desk.read(session -> desk.dialect().catalog().exists(session, "afterword_capture"));
    List<Declaration> all = streamsAlone ? List.of() : desk.declarations();
    List<Declaration> triggers = all.stream().filter(each -> each.table().equals(table)).toList();
    if (triggers.isEmpty()) {
      triggers = all.stream().filter(each -> each.table().equalsIgnoreCase(table)).toList();
    }
    if (triggers.isEmpty() && streams.isEmpty()) {
      throw new NotFoundException(
          "There is no trigger or stream on table %s; the tables with triggers are %s"
              .formatted(
                  Texts.line(table), all.stream().map(Declaration::table).distinct().toList()));
    }
    long changes = 0;
    long discarded = 0;
    for (Declaration declaration : triggers) {
      RowRef rowRef = RowRef.find(desk, declaration, List.of(key));
      if (rowRef.current() == null
          && key.length == 1
          && RowKey.isShortened(String.valueOf(key[0]))) {
        throw new IllegalArgumentException(
            "Expected the row's whole key, found the shortened form that lists show for a long one");
      }
      Eraser eraser = new Eraser(desk, declaration, rowRef);
      List<Erasure> passes = new ArrayList<>(List.of(eraser.erase()));
      if (eraser.interruptReplays()) {
        passes.add(new Eraser(desk, declaration, rowRef).erase());
      }
      // Engines then look up the causes of their holdups again, which may have quoted the row.
      desk.signal(declaration, "revision = revision + 1");
      changes += passes.stream().mapToLong(Erasure::changes).sum();
      discarded += passes.stream().mapToLong(Erasure::discarded).sum();
    }
    desk.administer(
        session -> {
          desk.dialect().capture().tidy(session);
          return true;
        });
    long waiting = streams.stream().mapToLong(stream -> stream.erase(List.of(key))).sum();
    return new Erasure(
        triggers.stream().map(Declaration::name).toList(),
        streams.stream().map(StreamEraser::stream).toList(),
        changes + waiting,
        discarded + waiting);
  }

  private Parked park(Session session, StoredRun stored) throws SQLException {
    Run run = stored.run();
    Captured change =
        new EndedChanges(desk.stores().journal(), stored.mailboxId())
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
            stored.mailboxId(),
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
            Parked.Revival.NONE,
            null,
            null,
            change);
    desk.stores().waiting().insert(session, List.of(parked));
    return parked;
  }

  private TimelineReader trail(String trigger, Object... key) {
    Declaration declaration = desk.declaration(trigger);
    return new TimelineReader(desk, declaration, RowRef.find(desk, declaration, List.of(key)));
  }
}
