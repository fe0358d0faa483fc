package io.afterword.core.internal.jobs;

import io.afterword.core.internal.dialect.Database;
import io.afterword.core.internal.jdbc.Session;
import io.afterword.core.internal.mailbox.RunningTrigger;
import io.afterword.core.internal.schema.Definition;
import io.afterword.core.internal.store.JobStore;
import io.afterword.core.internal.store.StoredJob;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.trigger.BoundTrigger;
import io.afterword.core.operations.Job;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A job while this node carries it out. What it has done is committed together with its place. */
abstract class RunningJob {
  final Stores stores;
  final Database database;
  final RunningTrigger runtime;
  final Definition definition;
  final StoredJob job;
  final JobStore jobs;

  private final JobSource source;
  private List<String> place;
  private long step;
  private long fed;
  private long lastStamp;
  private boolean exhausted;

  RunningJob(Stores stores, RunningTrigger runtime, StoredJob job) {
    this.stores = stores;
    this.database = stores.database();
    this.runtime = runtime;
    this.definition = runtime.definition();
    this.job = job;
    this.jobs = stores.jobs();
    this.source =
        job.kind() == Job.Kind.REPLAY
            ? new ReplaySource(stores, definition.mailboxIds(), job.selection(), job.lastSeqs())
            : new BackfillSource(stores, definition, job.request(), job.end());
    this.place = job.place();
    this.step = job.step();
    this.fed = job.fed();
  }

  /** Returns the pause before the next step; empty if this node has no more to do. */
  abstract Optional<Duration> step() throws SQLException;

  /** Lets go of whatever is under way. */
  void abandon() {}

  boolean continues(StoredJob stored) {
    return stored.id() == job.id()
        && stored.step() == step
        && definition.equals(runtime.definition());
  }

  long fed() {
    return fed;
  }

  boolean isExhausted() {
    return exhausted;
  }

  /** How many changes keep every permit of the trigger in use. */
  int capacity() {
    BoundTrigger<?> bound = runtime.bound();
    return (int) Math.min(100_000, (long) bound.settings().concurrency() * bound.batchSize());
  }

  /** The slice after the last one committed. No two slices have the same time. */
  JobSource.Slice read(Session session, int wanted) throws SQLException {
    lastStamp = Math.max(lastStamp + 1, stores.now(session));
    return source.next(session, place, wanted, new JobSource.Stamp(job.id(), lastStamp));
  }

  /** Moves past a slice, with these effects; empty if the job is no longer this node's. */
  Optional<Duration> commit(JobSource.Slice slice, long finished, Database.Task effects)
      throws SQLException {
    long after = fed + slice.changes().size();
    boolean ours =
        database.transaction(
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
    return ours ? Optional.of(Duration.ZERO) : Optional.empty();
  }

  boolean report(long finished) throws SQLException {
    JobSource.Slice none = new JobSource.Slice(List.of(), place, exhausted, 0);
    return commit(none, finished, session -> {}).isPresent();
  }

  Optional<Duration> complete() throws SQLException {
    database.administer(session -> jobs.recordEndings(session, job, definition.mailboxIds()));
    database.run(
        session -> {
          if (jobs.end(session, job, Job.State.DONE, null) && makesUpForGaps()) {
            stores.triggers().closeGaps(session, job.trigger(), job.createdAt());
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
