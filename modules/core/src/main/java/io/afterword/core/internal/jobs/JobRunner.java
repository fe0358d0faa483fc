package io.afterword.core.internal.jobs;

import static java.util.Objects.requireNonNullElse;

import io.afterword.core.internal.jdbc.Fault;
import io.afterword.core.internal.mailbox.RunningTrigger;
import io.afterword.core.internal.store.StoredJob;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.operations.Job;
import io.afterword.core.spi.shared.Texts;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the jobs of the triggers that this node leads, a step of each at a time. */
public final class JobRunner {
  private static final Logger LOG = LoggerFactory.getLogger(JobRunner.class);
  private static final Duration POLL = Duration.ofMillis(600);

  private final Stores stores;
  private final Clock clock;
  private final List<RunningTrigger> triggers;
  private final Map<RunningTrigger, RunningJob> running = new HashMap<>();
  private long nextPoll = System.nanoTime();

  public JobRunner(Stores stores, Clock clock, List<? extends RunningTrigger> triggers) {
    this.stores = stores;
    this.clock = clock;
    this.triggers = List.copyOf(triggers);
  }

  public Duration turn() throws SQLException {
    if (System.nanoTime() - nextPoll >= 0) {
      poll();
      nextPoll = System.nanoTime() + POLL.toNanos();
    }
    long pause = nextPoll - System.nanoTime();
    for (Map.Entry<RunningTrigger, RunningJob> entry : Map.copyOf(running).entrySet()) {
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
        triggers.stream().anyMatch(RunningTrigger::leads)
            ? stores.database().direct(stores.jobs()::due)
            : Map.of();
    for (RunningTrigger trigger : triggers) {
      StoredJob job = trigger.leads() ? due.get(trigger.id()) : null;
      RunningJob current = running.get(trigger);
      if (current != null && (job == null || !current.continues(job))) {
        current.abandon();
        running.remove(trigger);
      }
      if (job != null && !running.containsKey(trigger)) {
        begin(trigger, job);
      }
    }
  }

  private void begin(RunningTrigger trigger, StoredJob job) throws SQLException {
    try {
      new JobPermission(stores, trigger.definition().declaration())
          .check(job.kind(), job.dryRun(), job.request());
      running.put(
          trigger,
          job.dryRun()
              ? new DryRun(stores, clock, trigger, job)
              : new OutboxFeeder(stores, trigger, job));
    } catch (RuntimeException e) {
      fail(job, e);
    }
  }

  /** After any error the job starts afresh from its row, which has all that was committed. */
  private Optional<Duration> step(RunningJob current) throws SQLException {
    try {
      return current.step();
    } catch (SQLException e) {
      Fault fault = stores.dialect().classify(e);
      if (fault == Fault.LOCKED || fault == Fault.UNREACHABLE) {
        LOG.debug("Job {} waits for the database", current.job.id(), e);
      } else {
        fail(current.job, e);
      }
    } catch (RuntimeException e) {
      fail(current.job, e);
    }
    return Optional.empty();
  }

  private void fail(StoredJob job, Exception error) throws SQLException {
    String note = Texts.line(requireNonNullElse(error.getMessage(), error.toString()));
    stores.database().direct(session -> stores.jobs().end(session, job, Job.State.FAILED, note));
    LOG.warn("Job {} has failed: {}", job.id(), note);
    LOG.debug("Job {} failed", job.id(), error);
  }
}
