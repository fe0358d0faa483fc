package io.afterword.core.internal.operations;

import io.afterword.core.internal.engine.Station;
import io.afterword.core.internal.model.Definition;
import io.afterword.core.internal.sql.Database;
import io.afterword.core.internal.sql.Session;
import io.afterword.core.operations.Job;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A job while this node carries it out. What it has done is committed together with its place. */
abstract class Execution {
  final Desk desk;
  final Station station;
  final Definition definition;
  final StoredJob job;
  final JobStore jobs;

  private final Source source;
  private List<String> place;
  private long step;
  private long fed;
  private long lastStamp;
  private boolean exhausted;

  Execution(Desk desk, Station station, StoredJob job) {
    this.desk = desk;
    this.station = station;
    this.definition = station.binding().definition();
    this.job = job;
    this.jobs = new JobStore(desk.dialect());
    this.source = job.source(desk, definition);
    this.place = job.place();
    this.step = job.step();
    this.fed = job.fed();
  }

  /** Returns the pause before the next step; empty if this execution is over. */
  abstract Optional<Duration> step() throws SQLException;

  /** Lets go of whatever is under way. */
  void abandon() {}

  boolean continues(StoredJob stored) {
    return stored.id() == job.id()
        && stored.step() == step
        && definition.equals(station.binding().definition());
  }

  long fed() {
    return fed;
  }

  boolean isExhausted() {
    return exhausted;
  }

  /** How many changes keep every permit of the trigger in use. */
  int capacity() {
    return (int)
        Math.min(
            100_000,
            (long) station.binding().settings().concurrency() * station.binding().batchSize());
  }

  Database database() {
    return desk.stores().database();
  }

  /** The slice after the last one committed. No two slices have the same time. */
  Source.Slice read(Session session, int wanted) throws SQLException {
    lastStamp = Math.max(lastStamp + 1, desk.databaseNow(session));
    return source.next(session, place, wanted, new Source.Stamp(job.id(), lastStamp));
  }

  /** Moves past a slice, with these effects; false if the job is no longer this execution's. */
  boolean commit(Source.Slice slice, long finished, Database.Task effects) throws SQLException {
    long after = fed + slice.changes().size();
    boolean ours =
        database()
            .transaction(
                session -> {
                  if (!jobs.advance(session, job.id(), step, slice.place(), after, finished)) {
                    return false;
                  }
                  if (slice.prunedUntil() != 0) {
                    jobs.notePruned(session, job.id(), slice.prunedUntil());
                  }
                  effects.run(session);
                  return true;
                });
    place = slice.place();
    fed = after;
    exhausted = slice.last();
    step++;
    return ours;
  }

  boolean report(long finished) throws SQLException {
    return commit(new Source.Slice(List.of(), place, exhausted, 0), finished, session -> {});
  }

  Optional<Duration> complete() throws SQLException {
    database().administer(session -> jobs.recordEndings(session, job, definition.lanes()));
    database()
        .run(
            session -> {
              if (jobs.end(session, job, Job.State.DONE, null) && makesUpForGaps()) {
                CaptureSwitch.closeGaps(session, job.trigger(), job.createdAt());
              }
            });
    return Optional.empty();
  }

  /** A backfill of every row does, unless {@code when} asks what the rows were before. */
  private boolean makesUpForGaps() {
    return job.kind() == Job.Kind.BACKFILL
        && job.request().isEmpty()
        && !job.dryRun()
        && !definition.isAboutEvents();
  }
}
