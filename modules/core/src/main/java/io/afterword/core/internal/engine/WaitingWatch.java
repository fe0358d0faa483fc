package io.afterword.core.internal.engine;

import io.afterword.core.internal.holdup.Holdups;
import io.afterword.core.internal.holdup.Holdups.Topic;
import io.afterword.core.internal.store.Stores;
import io.afterword.core.internal.store.WaitingCauses;
import io.afterword.core.operations.Holdup.Kind;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps a holdup reported for as long as the waiting table has a change that it holds up, also
 * after a restart. It asks only when mailboxes have come or gone, or when a trigger has such a
 * holdup and something has happened to it.
 */
final class WaitingWatch {
  private static final Duration INTERVAL = Duration.ofMillis(500);

  /** A change is reported a moment before it is stored. */
  private static final Duration STORING = Duration.ofSeconds(1);

  private static final long ACTIVE_NANOS = Duration.ofSeconds(3).toNanos();
  private static final long RECHECK_NANOS = Duration.ofMinutes(1).toNanos();

  /** Many delayed changes make the search slow, and then it is made less often. */
  private static final int PAUSE_PER_WORK = 20;

  private final Stores stores;
  private final Holdups holdups;

  private final boolean clustered;
  private final Map<TriggerRuntime, Seen> seen = new LinkedHashMap<>();

  /** What a trigger was like when last looked at. Times are {@link System#nanoTime}. */
  private static final class Seen {
    Set<Long> mailboxIds = Set.of();
    long activity;
    long activeAt = System.nanoTime();
    long checkedAt = activeAt;
    long notBefore = activeAt;
  }

  WaitingWatch(Stores stores, Holdups holdups, List<TriggerRuntime> runtimes, boolean clustered) {
    this.stores = stores;
    this.holdups = holdups;
    this.clustered = clustered;
    runtimes.forEach(runtime -> seen.put(runtime, new Seen()));
  }

  Duration turn() throws SQLException {
    for (Map.Entry<TriggerRuntime, Seen> each : seen.entrySet()) {
      watch(each.getKey(), each.getValue());
    }
    return INTERVAL;
  }

  private void watch(TriggerRuntime runtime, Seen last) throws SQLException {
    long now = System.nanoTime();
    // Changes whenever a change comes back to its mailbox, or an operator acts on the trigger.
    long activity =
        runtime.tally().reports().sum()
            + runtime.control().map(each -> each.revision() + each.generation()).orElse(0L);
    if (activity != last.activity) {
      last.activity = activity;
      last.activeAt = now;
    }
    Set<Long> mailboxIds = runtime.mailboxGroup().isEmpty() ? Set.of() : mailboxIdsOf(runtime);
    boolean moved = !mailboxIds.equals(last.mailboxIds);
    boolean outdated =
        last.checkedAt - last.activeAt < ACTIVE_NANOS || now - last.checkedAt > RECHECK_NANOS;
    if (now - last.notBefore >= 0 && (moved || outdated)) {
      for (Kind kind : WaitingCauses.KINDS) {
        check(runtime, mailboxIds, new Topic(runtime.name(), kind), moved);
      }
      last.mailboxIds = mailboxIds;
      last.checkedAt = now;
      last.notBefore = now + (System.nanoTime() - now) * PAUSE_PER_WORK;
    }
  }

  /** A lone instance answers for its mailboxes even while they stop or start again. */
  private Set<Long> mailboxIdsOf(TriggerRuntime runtime) {
    return runtime.isHeld() && !clustered
        ? Set.copyOf(runtime.definition().mailboxIds().all())
        : runtime.mailboxesHere();
  }

  private void check(TriggerRuntime runtime, Set<Long> mailboxIds, Topic topic, boolean moved)
      throws SQLException {
    Duration age = holdups.age(topic);
    if (age == null ? !moved : age.compareTo(STORING) < 0) {
      return;
    }
    WaitingCauses causes = new WaitingCauses(stores.dialect());
    Optional<String> cause =
        mailboxIds.isEmpty()
            ? Optional.empty()
            : stores.database().direct(session -> causes.latest(session, mailboxIds, topic.kind()));
    Duration ageNow = holdups.age(topic);
    if (cause.isPresent()) {
      runtime.mailboxGroup().ifPresent(group -> group.pipeline().heldUp(topic.kind(), cause.get()));
    } else if (ageNow != null && ageNow.compareTo(STORING) >= 0) {
      holdups.withdraw(topic);
    }
  }
}
