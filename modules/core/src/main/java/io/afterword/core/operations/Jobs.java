package io.afterword.core.operations;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Replay, backfill and dry runs. A job is a row in the database, which a running engine carries
 * out. A trigger's jobs run one after another, and give way to its live changes.
 */
public interface Jobs {

  /**
   * What a job would do now. It reads all that the job would, and changes nothing.
   *
   * @throws io.afterword.core.AfterwordException if the trigger is not repeatable
   */
  Estimate estimate(JobRequest request);

  /**
   * Queues a job and returns at once.
   *
   * @throws io.afterword.core.AfterwordException if the trigger is not repeatable
   */
  Job start(JobRequest request);

  Job get(long id);

  /** The latest {@link Page#MAX_SIZE} jobs of all triggers, newest first. */
  List<Job> list();

  List<Job> list(String trigger);

  /** Blocks until the job is over or the time has run out, and returns it as it is then. */
  Job await(long id, Duration timeout);

  /** Ends a job, unless it is over, and discards its pending changes. Calls in progress finish. */
  Job cancel(long id);

  /**
   * A page of what a dry run has found so far, in the order that it went.
   *
   * @param cursor null for the first page
   */
  Page<Difference> differences(long id, @Nullable String cursor, int size);

  /** How many of a dry run's changes have each verdict so far. */
  Map<Difference.Verdict, Long> verdicts(long id);

  /**
   * The size of a job.
   *
   * @param changes how many changes it would make
   * @param calls how many of those would reach the handler, retries aside; the others' rows have
   *     since changed or gone
   * @param prunedUntil null, unless retention has removed changes of the range, up to this time
   */
  record Estimate(long changes, long calls, @Nullable Instant prunedUntil) {}
}
