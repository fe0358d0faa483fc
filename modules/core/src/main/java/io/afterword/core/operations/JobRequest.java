package io.afterword.core.operations;

/**
 * A job to estimate or start.
 *
 * @param filter the changes to replay; everything for a backfill
 * @param where a backfill's SQL condition; empty for none
 */
public record JobRequest(
    String trigger, Job.Kind kind, Filter filter, String where, boolean dryRun) {
  public JobRequest {
    if (kind == Job.Kind.REPLAY ? !where.isBlank() : !filter.equals(Filter.all())) {
      throw new IllegalArgumentException("A replay takes a filter, and a backfill a SQL condition");
    }
  }

  /**
   * Sends changes that have ended through the handler again, from the journal. Unless the filter
   * names statuses, discarded and expired changes are left out.
   */
  public static JobRequest replay(String trigger, Filter filter) {
    return new JobRequest(trigger, Job.Kind.REPLAY, filter, "", false);
  }

  /** Runs the trigger over the rows that match its {@code when}. */
  public static JobRequest backfill(String trigger) {
    return backfill(trigger, "");
  }

  /** The same for rows that also match a SQL condition, such as {@code lat IS NULL}. */
  public static JobRequest backfill(String trigger, String where) {
    return new JobRequest(trigger, Job.Kind.BACKFILL, Filter.all(), where, false);
  }

  /** The same calls, but their outcomes are only compared with the rows. */
  public JobRequest asDryRun() {
    return new JobRequest(trigger, kind, filter, where, true);
  }
}
