package io.afterword.acceptance;

/** What the audit counts against the engine. */
public enum Breach {
  /**
   * Changes with no accepted call or no ledger entry, rows left without their answer, and changes
   * sent under another's key, which a service would take for a repeat.
   */
  LOST,
  /**
   * Write-backs committed twice, changes called under two keys, and work for changes that were
   * rolled back or that the trigger's definition excludes.
   */
  DOUBLED,
  OUT_OF_ORDER,
  /** Answers written to a row that had moved on, or to another row. */
  STALE,
  /** People's edits that the result of an earlier change has replaced. */
  EDITS_OVERWRITTEN,
  /** Times when work stood still and health said nothing. */
  UNREPORTED_STALLS,
  FAILED_WRITES,
  /** Steps that were called again after they had returned. */
  STEPS_REPEATED,
  /** Rows with a change whose callback led to no payment. */
  CALLBACKS_LOST,
  /** Changes for which a second callback was accepted, or counted. */
  CALLBACKS_DOUBLED
}
