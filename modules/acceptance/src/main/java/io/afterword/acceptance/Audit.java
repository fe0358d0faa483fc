package io.afterword.acceptance;

import io.afterword.acceptance.StandInService.Call;
import io.afterword.fixtures.TestDatabase;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * What went wrong, by the application's tables and the service's log alone.
 *
 * @param repeatedCalls calls made again with the same key, which the promises allow
 * @param lost changes with no call or no ledger entry, and rows left without their answer
 * @param doubled write-backs committed twice, changes called under two keys, and calls for changes
 *     that were never committed
 * @param stale answers written to a row that had moved on
 */
public record Audit(
    long changes,
    long repeatedCalls,
    long lost,
    long doubled,
    long outOfOrder,
    long stale,
    List<String> failedWrites) {

  public boolean passed() {
    return lost + doubled + outOfOrder + stale == 0 && failedWrites.isEmpty();
  }

  static Audit of(Scene scene) {
    TestDatabase db = scene.database();
    Map<Integer, Integer> versions = new HashMap<>();
    db.rows("SELECT id, version FROM items")
        .forEach(row -> versions.put((Integer) row.get(0), (Integer) row.get(1)));

    Map<Call, UUID> keys = new HashMap<>();
    UUID anyKey = new UUID(0, 0);
    long called = 0;
    long repeated = 0;
    long doubled = 0;
    long outOfOrder = 0;
    for (Call call : scene.service().calls()) {
      UUID first =
          keys.putIfAbsent(
              new Call(call.ledger(), call.item(), call.version(), anyKey), call.key());
      if (call.version() < 1
          || call.version() > versions.getOrDefault(call.item(), 0)
          || (first != null && !first.equals(call.key()))) {
        doubled++;
      } else if (first != null) {
        repeated++;
      } else {
        called++;
        outOfOrder +=
            call.version() > 1
                    && !keys.containsKey(
                        new Call(call.ledger(), call.item(), call.version() - 1, anyKey))
                ? 1
                : 0;
      }
    }
    for (String table : List.of("ledger", "answers")) {
      doubled += db.number("SELECT COUNT(*) - COUNT(DISTINCT item, version) FROM " + table);
      outOfOrder +=
          db.number(
              "SELECT SUM(version < previous) FROM (SELECT version, LAG(version) OVER (PARTITION BY item ORDER BY n) previous FROM "
                  + table
                  + ") pairs");
    }
    long changes = scene.changes();
    long unanswered = db.number("SELECT COUNT(*) FROM items WHERE NOT answer <=> version");
    long unentered =
        db.number(
                "SELECT SUM(version) FROM items WHERE id MOD " + ChaosEngine.LEDGER_EVERY + " = 0")
            - db.number("SELECT COUNT(DISTINCT item, version) FROM ledger");
    long stale = db.number("SELECT COUNT(*) FROM answers WHERE NOT version <=> row_version");
    return new Audit(
        changes,
        repeated,
        changes - called + unanswered + Math.abs(unentered),
        doubled,
        outOfOrder,
        stale,
        List.copyOf(scene.writers().failures()));
  }
}
