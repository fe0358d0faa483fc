package io.afterword.core.internal.operations;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.internal.engine.Station;
import io.afterword.core.internal.model.Texts;
import io.afterword.core.internal.sql.Fault;
import io.afterword.core.operations.Job;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the jobs of the triggers that this node leads, a step of each at a time. */
final class JobRunner {
  private static final Logger LOG = LoggerFactory.getLogger(JobRunner.class);
  private static final Duration POLL = Duration.ofMillis(600);

  private final Desk desk;
  private final List<Station> stations;
  private final JobStore jobs;
  private final Map<Station, Execution> running = new HashMap<>();
  private long nextPoll = System.nanoTime();

  JobRunner(Desk desk, List<Station> stations) {
    this.desk = desk;
    this.stations = stations;
    this.jobs = new JobStore(desk.dialect());
  }

  Duration turn() throws SQLException {
    if (System.nanoTime() - nextPoll >= 0) {
      poll();
      nextPoll = System.nanoTime() + POLL.toNanos();
    }
    long pause = nextPoll - System.nanoTime();
    for (Map.Entry<Station, Execution> entry : Map.copyOf(running).entrySet()) {
      Optional<Duration> next = step(entry.getValue());
      if (next.isEmpty()) {
        running.remove(entry.getKey());
        entry.getValue().abandon();
      }
      pause = Math.min(pause, next.orElse(POLL).toNanos());
    }
    return Duration.ofNanos(pause);
  }

  private void poll() throws SQLException {
    Map<Integer, StoredJob> due =
        stations.stream().anyMatch(Chores::leads)
            ? desk.stores().database().direct(jobs::due)
            : Map.of();
    if (due.isEmpty() && running.isEmpty()) {
      return;
    }
    for (Station station : stations) {
      StoredJob job = Chores.leads(station) ? due.get(station.id()) : null;
      Execution current = running.get(station);
      if (current != null && (job == null || !current.continues(job))) {
        current.abandon();
        running.remove(station);
      }
      if (job != null && !running.containsKey(station)) {
        begin(station, job);
      }
    }
  }

  private void begin(Station station, StoredJob job) throws SQLException {
    try {
      new JobQueue(desk)
          .checkAllowed(
              station.binding().definition().declaration(),
              job.kind(),
              job.dryRun(),
              job.request());
      running.put(
          station, job.dryRun() ? new Rehearsal(desk, station, job) : new Feed(desk, station, job));
    } catch (RuntimeException e) {
      fail(job, e);
    }
  }

  /** After any error the job starts afresh from its row, which has all that was committed. */
  private Optional<Duration> step(Execution execution) throws SQLException {
    try {
      return execution.step();
    } catch (SQLException e) {
      Fault fault = desk.dialect().classify(e);
      if (fault == Fault.LOCKED || fault == Fault.UNREACHABLE) {
        LOG.debug("Job {} waits for the database", execution.job.id(), e);
      } else {
        fail(execution.job, e);
      }
    } catch (RuntimeException e) {
      fail(execution.job, e);
    }
    return Optional.empty();
  }

  private void fail(StoredJob job, Exception error) throws SQLException {
    String note = Texts.line(requireNonNullElse(error.getMessage(), error.toString()));
    desk.stores().database().direct(session -> jobs.end(session, job, Job.State.FAILED, note));
    LOG.warn("Job {} has failed: {}", job.id(), note);
    LOG.debug("Job {} failed", job.id(), error);
  }
}
