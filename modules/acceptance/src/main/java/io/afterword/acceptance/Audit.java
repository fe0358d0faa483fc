package io.afterword.acceptance;

import io.afterword.fixtures.TestDatabase;
import java.util.List;

/**
 * What went wrong, by the application's surviving tables and the service's log.
 *
 * @param repeatedCalls calls made again with the same key, which the promises allow
 * @param undone changes that were called, and that the database itself then lost
 * @param editsKept write-backs that met a person's edit and left it
 */
public record Audit(
    long changes, long repeatedCalls, long undone, long editsKept, Findings findings) {
  /** A query for the rows that show a breach. */
  private record Check(Breach breach, String meaning, String sql) {}

  private static final List<Check> CHECKS =
      List.of(
          new Check(
              Breach.LOST,
              "item, version and answer",
              """
              SELECT id, version, answer FROM items
              WHERE NOT (answered <=> stamp AND ABS(answer) <=> version)
              """),
          new Check(
              Breach.LOST,
              "item and version, with too few ledger entries",
              """
              SELECT i.id, i.version FROM items i
              LEFT JOIN (SELECT item, COUNT(DISTINCT version) n FROM ledger GROUP BY item) l
                ON l.item = i.id
              WHERE i.id MOD %d = 0 AND IFNULL(l.n, 0) < i.version
              """
                  .formatted(ChaosEngine.LEDGER_EVERY)),
          new Check(
              Breach.DOUBLED,
              "item and stamp, in the ledger but not committed",
              "SELECT item, stamp FROM ledger LEFT JOIN commits c USING (stamp) WHERE c.stamp IS NULL"),
          new Check(
              Breach.DOUBLED,
              "probe, its release, and the one that handled it",
              "SELECT id, meant_for, handled_by FROM probes WHERE handled_by <> meant_for"),
          repeats("ledger"),
          repeats("answers"),
          reversals("ledger"),
          reversals("answers"),
          new Check(Breach.STALE, "item and stamp", "SELECT item, stamp FROM answers WHERE stale"),
          new Check(
              Breach.EDITS_OVERWRITTEN,
              "item and stamp",
              "SELECT item, stamp FROM answers WHERE edited_before AND NOT edited_after"));

  public long count(Breach breach) {
    return findings.count(breach);
  }

  public boolean passed() {
    return findings.isEmpty();
  }

  @Override
  public String toString() {
    return "%,d changes, %,d repeated calls, %,d changes undone by the database, %,d edits kept%n%s"
        .formatted(changes, repeatedCalls, undone, editsKept, findings);
  }

  static Audit of(Scene scene) {
    TestDatabase db = scene.database();
    Findings findings = new Findings();
    CallAudit calls = new CallAudit(db, scene.service().calls(), findings);
    for (Check check : CHECKS) {
      db.rows(check.sql())
          .forEach(row -> findings.add(check.breach(), check.meaning() + " " + row));
    }
    scene.stalls().unreported().forEach(stall -> findings.add(Breach.UNREPORTED_STALLS, stall));
    scene.writers().failures().forEach(failure -> findings.add(Breach.FAILED_WRITES, failure));
    long kept = db.number("SELECT COUNT(*) FROM answers WHERE edited_before AND edited_after");
    return new Audit(scene.changes(), calls.repeated(), calls.undone(), kept, findings);
  }

  private static Check repeats(String table) {
    return new Check(
        Breach.DOUBLED,
        "item and stamp, more than once in " + table,
        "SELECT item, stamp FROM %s GROUP BY item, stamp HAVING COUNT(*) > 1".formatted(table));
  }

  private static Check reversals(String table) {
    return new Check(
        Breach.OUT_OF_ORDER,
        "item and stamp, after a later one in " + table,
        """
        SELECT item, stamp FROM (
          SELECT item, stamp, LAG(stamp) OVER (PARTITION BY item ORDER BY n) previous FROM %s
        ) pairs WHERE stamp < previous
        """
            .formatted(table));
  }
}
