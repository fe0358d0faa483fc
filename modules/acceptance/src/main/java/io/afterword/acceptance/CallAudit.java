package io.afterword.acceptance;

import io.afterword.acceptance.StandInService.Call;
import io.afterword.fixtures.TestDatabase;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** Holds the service's log against the changes that the database has kept. */
final class CallAudit {
  private final Findings findings;
  private final Map<Integer, Integer> versions = new HashMap<>();
  private final Set<Integer> keptStamps = new HashSet<>();
  private final Map<Change, UUID> keys = new HashMap<>();
  private final Map<UUID, Change> changes = new HashMap<>();

  private final Set<Step> called = new HashSet<>();

  private final Set<Step> accepted = new HashSet<>();
  private long repeated;
  private long undone;

  /** A version of an item, for one trigger. */
  private record Step(boolean ledger, int item, int version) {}

  /** Once the database has gone back, versions come again, but with other stamps. */
  private record Change(Step step, int stamp) {}

  CallAudit(TestDatabase db, List<Call> calls, Findings findings) {
    this.findings = findings;
    db.rows("SELECT id, version FROM items")
        .forEach(row -> versions.put(number(row.get(0)), number(row.get(1))));
    db.rows("SELECT stamp FROM commits").forEach(row -> keptStamps.add(number(row.get(0))));
    calls.forEach(this::judge);
    versions.forEach(this::findLost);
  }

  long repeated() {
    return repeated;
  }

  long undone() {
    return undone;
  }

  private void judge(Call call) {
    Step step = new Step(call.ledger(), call.item(), call.version());
    Change change = new Change(step, call.stamp());
    boolean first = judgeKey(change, call.key());
    if (step.version() < 1 || (step.ledger() && !ChaosEngine.isInLedger(step.item()))) {
      findings.add(Breach.DOUBLED, "no such change was to be called: " + call);
    } else if (!keptStamps.contains(call.stamp())) {
      undone += first ? 1 : 0;
    } else {
      if (first) {
        judgeOrder(change);
      }
      if (call.accepted()) {
        accepted.add(step);
      }
    }
  }

  /** Whether this is the change's first call. Keys count for changes that were undone, too. */
  private boolean judgeKey(Change change, UUID key) {
    UUID earlier = keys.putIfAbsent(change, key);
    Change owner = changes.putIfAbsent(key, change);
    if (earlier == null && owner != null) {
      findings.add(Breach.LOST, "key %s stood for %s and then %s".formatted(key, owner, change));
    } else if (earlier != null && !earlier.equals(key)) {
      findings.add(Breach.DOUBLED, "%s had the keys %s and %s".formatted(change, earlier, key));
    } else if (earlier != null) {
      repeated++;
    }
    return earlier == null;
  }

  private void judgeOrder(Change change) {
    Step step = change.step();
    if (step.version() > versions.getOrDefault(step.item(), 0) || !called.add(step)) {
      findings.add(Breach.DOUBLED, "the database never held " + change);
    } else if (step.version() > 1
        && !accepted.contains(new Step(step.ledger(), step.item(), step.version() - 1))) {
      findings.add(Breach.OUT_OF_ORDER, change + " was called before the version below it");
    }
  }

  private void findLost(int item, int latest) {
    for (int version = 1; version <= latest; version++) {
      expect(new Step(false, item, version));
      if (ChaosEngine.isInLedger(item)) {
        expect(new Step(true, item, version));
      }
    }
  }

  private void expect(Step step) {
    if (!accepted.contains(step)) {
      findings.add(Breach.LOST, "no accepted call for " + step);
    }
  }

  private static int number(Object value) {
    return ((Number) value).intValue();
  }
}
